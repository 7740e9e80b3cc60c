"""Submits and lists tasks. Usage: front REDIS_ADDRESS PORT"""

import json
import sys

from tasktiger import JobTimeoutException

from benchmarks.real_bugs.shared import api
from benchmarks.real_bugs.tasktiger.app import connect, run

STATES = ("queued", "scheduled", "active", "error")

address, port = sys.argv[1:]
tiger = connect(address)


def jobs() -> list[dict[str, str]]:
    """A task that succeeds is deleted, perhaps between the two reads."""
    reads = tiger.connection.pipeline()
    for state in STATES:
        reads.zrange(f"t:{state}:default", 0, -1)
    states = {
        key: state for state, keys in zip(STATES, reads.execute(), strict=True) for key in keys
    }
    tasks = tiger.connection.mget([f"t:task:{key}" for key in states])
    return [
        {"id": key, "name": json.loads(task)["args"][0], "state": state}
        for (key, state), task in zip(states.items(), tasks, strict=True)
        if task
    ]


def submit(name: str, runtime: str) -> dict[str, str]:
    """TaskTiger holds a task safe to repeat if it is retried on a timeout."""
    return {"id": tiger.delay(run, (name, runtime), retry_on=[JobTimeoutException]).id}


api.serve(int(port), {"/jobs": jobs, "/submit": submit})
