"""Submits, cancels and lists jobs. Usage: front REDIS_ADDRESS PORT"""

import math
import sys
from datetime import timedelta
from typing import Any

import redis
import rq
from rq.command import send_stop_job_command
from rq.exceptions import InvalidJobOperation, NoSuchJobError

from benchmarks.real_bugs.shared import api, job

_PREFIX = "rq:job:"
# RQ counts retries down, and attempts must count up.
_MOST_RETRIES = 3
# Before 1.8.1 a job's timeout is also how long a dead worker keeps it.
_TIMEOUT_MARGIN = 5

address, port = sys.argv[1:]
connection = redis.Redis.from_url(f"redis://{address}")
queue = rq.Queue(connection=connection)


def jobs() -> list[dict[str, object]]:
    """Reads the hashes, since RQ's registries clean up whenever they are listed."""
    keys = [key.decode() for key in connection.keys(f"{_PREFIX}*") if key.count(b":") == 2]
    reads = connection.pipeline()
    for key in keys:
        reads.hmget(key, "status", "worker_name", "retries_left")
    return [
        {
            "id": (id := key.removeprefix(_PREFIX)),
            "name": id.replace("_", "."),
            "state": state.decode(),
            "node": worker.decode().split(".")[0] if worker and state == b"started" else None,
            "attempt": _MOST_RETRIES - int(retries_left) if retries_left else 0,
        }
        for key, (state, worker, retries_left) in zip(keys, reads.execute(), strict=True)
        if state
    ]


def submit(name: str, runtime: str, status: str, retries: int, delay: int) -> dict[str, str]:
    options = _options(name, runtime, status, retries)
    if delay:
        queue.enqueue_in(timedelta(seconds=delay), job.run, **options)
    else:
        queue.enqueue(job.run, **options)
    return {"id": name}


def submit_with_cleanup(name: str, runtime: str, status: str) -> dict[str, str]:
    work = queue.enqueue(job.run, **_options(f"{name}.work", runtime, status, retries=0))
    after = rq.job.Dependency([work], allow_failure=True)
    cleanup = _options(f"{name}.cleanup", runtime, status, retries=0)
    queue.enqueue(job.run, depends_on=after, **cleanup)
    return {"id": name}


def cancel(id: str) -> None:
    try:
        found = rq.job.Job.fetch(id, connection=connection)
        if (state := found.get_status()) == "started":
            send_stop_job_command(connection, id)
        elif state in ("queued", "deferred", "scheduled"):
            found.cancel()
        else:
            raise api.Refused(f"it is {state}")
    except (InvalidJobOperation, NoSuchJobError) as error:
        raise api.Refused(str(error)) from None


def _options(name: str, runtime: str, status: str, retries: int) -> dict[str, Any]:
    return {
        "args": (name, runtime, status),
        "job_id": name.replace(".", "_"),  # From 2.8.0 an id may not have a dot.
        "job_timeout": math.ceil(float(runtime)) + _TIMEOUT_MARGIN,
        "result_ttl": -1,
        "retry": rq.Retry(retries) if retries else None,
    }


api.serve(
    int(port),
    {
        "/jobs": jobs,
        "/submit": submit,
        "/submit-with-cleanup": submit_with_cleanup,
        "/cancel": cancel,
    },
)
