"""Submits and lists jobs. Usage: front REDIS_ADDRESS PORT"""

import asyncio
import json
import math
import sys

import redis
from saq import Queue

from benchmarks.real_bugs.shared import api

# A job's timeout is also how long a dead worker keeps it.
_TIMEOUT_MARGIN = 5

address, port = sys.argv[1:]
url = f"redis://{address}"
connection = redis.Redis.from_url(url)


def jobs() -> list[dict[str, str | None]]:
    keys = connection.keys("saq:job:default:*")
    stored = [json.loads(value) for value in connection.mget(keys) if value] if keys else []
    return [
        {
            "id": job["key"],
            "state": job["status"],
            "node": job.get("meta", {}).get("node") if job["status"] == "active" else None,
        }
        for job in stored
    ]


def submit(name: str, runtime: str, status: str, tries: int) -> dict[str, str]:
    async def enqueue() -> None:
        queue = Queue.from_url(url)
        try:
            await queue.enqueue(
                "run",
                key=name,
                kwargs={"name": name, "runtime": runtime, "status": status},
                retries=tries,  # SAQ counts the first run as one of them.
                timeout=math.ceil(float(runtime)) + _TIMEOUT_MARGIN,
                ttl=0,
            )
        finally:
            await queue.disconnect()

    asyncio.run(enqueue())
    return {"id": name}


api.serve(int(port), {"/jobs": jobs, "/submit": submit})
