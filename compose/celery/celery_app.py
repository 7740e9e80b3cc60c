"""A Celery application whose settings come from the environment."""

import os
import subprocess
import time

from celery import Celery, Task
from celery.beat import BeatLazyFunc, PersistentScheduler, ScheduleEntry

_BROKERS = {"redis": "redis://broker", "rabbitmq": "amqp://broker"}
_SWEEPS_SKIPPED = 10
"""kombu looks for expired tasks at only one in so many of its intervals."""


def _is_on(name: str) -> bool:
    return os.environ[name].lower() in ("yes", "true")


app = Celery("celery_app", broker=_BROKERS[os.environ["BROKER"]], backend="redis://results")
app.conf.update(
    task_acks_late=_is_on("ACKS_LATE"),
    task_reject_on_worker_lost=_is_on("REJECT_ON_WORKER_LOST"),
    task_track_started=_is_on("TRACK_STARTED"),
    worker_prefetch_multiplier=int(os.environ["PREFETCH_MULTIPLIER"]),
    result_backend_always_retry=_is_on("RETRY_RESULTS"),
    broker_transport_options={
        "visibility_timeout": int(os.environ["VISIBILITY_TIMEOUT"]),
        "unacked_restore_interval": int(os.environ["RESTORE_EVERY"]) / _SWEEPS_SKIPPED,
        "confirm_publish": _is_on("CONFIRM_PUBLISH"),
    },
)


@app.task
def work(name: str, runtime: str, status: str) -> None:
    subprocess.run(["/schedchaos/job", name, runtime, status], check=True)


@app.task(bind=True, autoretry_for=[subprocess.CalledProcessError], default_retry_delay=1)
def fail_once(task: Task, name: str, runtime: str) -> None:
    work(name, runtime, "0" if task.request.retries else "1")


class Scheduler(PersistentScheduler):
    """A tick is named after when it was due, though it may then wait for the broker."""

    due_at = 0.0

    def reserve(self, entry: ScheduleEntry) -> ScheduleEntry:
        Scheduler.due_at = time.time()
        return super().reserve(entry)


def _name_of_a_tick() -> str:
    return f"tick.{Scheduler.due_at:.0f}"


app.conf.beat_scheduler = "celery_app:Scheduler"
app.conf.beat_schedule = {
    "tick": {"task": work.name, "schedule": 5, "args": [BeatLazyFunc(_name_of_a_tick), "0", "0"]}
}
