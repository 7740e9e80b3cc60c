"""Shortens the timers that RQ has no setting for. Nothing else of RQ is changed."""

import importlib
import time
from typing import Any

import rq
from rq.scheduler import RQScheduler

_LEASE = 6
"""In place of a minute or more."""


class Worker(rq.Worker):
    should_run_maintenance_tasks = True
    """Between any two reads of the queue, in place of every 10 or 15 minutes."""

    def get_heartbeat_ttl(self, job: Any) -> int:
        """How long a dead worker keeps its job."""
        return _LEASE

    def heartbeat(self, timeout: int | None = None, pipeline: Any = None) -> None:
        """How long a dead worker keeps its name."""
        super().heartbeat(_LEASE, pipeline)


def shorten() -> None:
    # The lock was renamed in 1.14.
    rq.Queue.acquire_cleaning_lock = rq.Queue.acquire_maintenance_lock = _lock_for_maintenance
    RQScheduler.heartbeat = _keep_scheduler_locks
    try:
        module = importlib.import_module("rq.intermediate_queue")
    except ModuleNotFoundError:
        return  # It came with 1.16.2.
    module.IntermediateQueue.should_be_cleaned_up = _was_popped_long_ago


def _lock_for_maintenance(queue: Any) -> Any:
    return queue.connection.set(queue.registry_cleaning_key, 1, nx=True, ex=2)


def _keep_scheduler_locks(scheduler: Any) -> None:
    for name in scheduler.acquired_locks:
        scheduler.connection.expire(scheduler.get_locking_key(name), _LEASE)


def _was_popped_long_ago(queue: Any, id: str) -> bool:
    first_seen = queue.get_first_seen(id)
    return bool(first_seen and time.time() - first_seen.timestamp() > _LEASE)
