"""The application and the task, which the front and the workers share."""

from typing import Any

from celery import Celery

from benchmarks.real_bugs.shared import job


def declare_task(address: str) -> Any:
    app = Celery(broker=f"redis://{address}")
    app.conf.update(
        task_acks_late=True,
        task_reject_on_worker_lost=True,
        worker_prefetch_multiplier=1,
        broker_connection_retry_on_startup=True,
        # The default is an hour.
        broker_transport_options={"visibility_timeout": 15},
    )
    return app.task(job.run, name="run")
