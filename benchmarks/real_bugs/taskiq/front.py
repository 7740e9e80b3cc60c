"""Submits and lists messages. Usage: front REDIS_ADDRESS PORT"""

import asyncio
import json
import sys

import redis

from benchmarks.real_bugs.shared import api
from benchmarks.real_bugs.taskiq.app import declare_task

STREAM = GROUP = "taskiq"

address, port = sys.argv[1:]
store = redis.Redis.from_url(f"redis://{address}", decode_responses=True)


def position(entry: str) -> list[int]:
    return [int(part) for part in entry.split("-")]


def jobs() -> list[dict[str, object]]:
    """The stream keeps every message. One that was read and is not pending is acknowledged."""
    reads = store.pipeline()
    reads.xrange(STREAM)
    reads.xinfo_groups(STREAM)
    reads.xpending_range(STREAM, GROUP, "-", "+", 100_000)
    entries, (group,), pending = reads.execute()
    deliveries = {each["message_id"]: each["times_delivered"] for each in pending}
    return [
        {
            "id": json.loads(fields["data"])["args"][0],
            "state": "delivered" if entry in deliveries else "queued",
            "retries": deliveries.get(entry, 1) - 1,
        }
        for entry, fields in entries
        if entry in deliveries or position(entry) > position(group["last-delivered-id"])
    ]


async def send(name: str, runtime: str) -> dict[str, str]:
    task = declare_task(address)
    try:
        await task.kiq(name, runtime, "0")
    finally:
        await task.broker.shutdown()
    return {"id": name}


api.serve(int(port), {"/jobs": jobs, "/submit": lambda **job: asyncio.run(send(**job))})
