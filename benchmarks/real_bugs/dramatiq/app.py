"""The broker and the actor, which the front and the workers share."""

from typing import Any

import dramatiq
from dramatiq.brokers.redis import RedisBroker

from benchmarks.real_bugs.shared import job


def declare_actor(address: str) -> Any:
    broker = RedisBroker(
        url=f"redis://{address}",
        # The default middleware would open a port for metrics on every interface.
        middleware=[],
        # By default a worker is dead after 60 s, and one command in 1,000 looks for dead ones.
        heartbeat_timeout=8_000,
        maintenance_chance=300_000,
    )
    return dramatiq.actor(job.run, broker=broker)
