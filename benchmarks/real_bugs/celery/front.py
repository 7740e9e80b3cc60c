"""Submits and lists messages. Usage: front REDIS_ADDRESS PORT"""

import json
import sys

import redis

from benchmarks.real_bugs.celery.app import declare_task
from benchmarks.real_bugs.shared import api

address, port = sys.argv[1:]
task = declare_task(address)
store = redis.Redis.from_url(f"redis://{address}")


def jobs() -> list[dict[str, str]]:
    """A worker moves a message from the queue to `unacked`, and deletes it when the task ends."""
    reads = store.pipeline()
    reads.lrange("celery", 0, -1)
    reads.hvals("unacked")
    queued, unacked = reads.execute()
    states = {json.loads(message)["headers"]["id"]: "queued" for message in queued}
    states |= {json.loads(entry)[0]["headers"]["id"]: "unacked" for entry in unacked}
    return [{"id": name, "state": state} for name, state in states.items()]


def submit(name: str, runtime: str) -> dict[str, str]:
    task.apply_async((name, runtime, "0"), task_id=name, retry=False)
    return {"id": name}


api.serve(int(port), {"/jobs": jobs, "/submit": submit})
