"""Submits and lists jobs. Usage: front REDIS_ADDRESS PORT"""

import asyncio
import sys

import redis
from arq import ArqRedis
from arq.constants import default_queue_name, in_progress_key_prefix, result_key_prefix
from arq.jobs import deserialize_result

from benchmarks.real_bugs.shared import api

address, port = sys.argv[1:]
store = redis.Redis.from_url(f"redis://{address}")


def jobs() -> list[dict[str, str]]:
    """The order of the states is that of arq's `Job.status`, but all are read at one moment."""
    reads = store.pipeline()
    reads.zrange(default_queue_name, 0, -1)
    reads.keys(f"{in_progress_key_prefix}*")
    reads.keys(f"{result_key_prefix}*")
    queued, claims, results = reads.execute()
    states = {name.decode(): "queued" for name in queued}
    states |= {key.decode().removeprefix(in_progress_key_prefix): "in_progress" for key in claims}
    for key, result in zip(results, store.mget(results), strict=True):
        state = "succeeded" if deserialize_result(result).success else "failed"
        states[key.decode().removeprefix(result_key_prefix)] = state
    return [{"id": name, "state": state} for name, state in states.items()]


async def enqueue(name: str, runtime: str) -> dict[str, str]:
    async with ArqRedis.from_url(f"redis://{address}") as queue:
        try:
            await queue.enqueue_job("run", name, runtime, _job_id=name)
        finally:
            await queue.connection_pool.disconnect()
    return {"id": name}


api.serve(int(port), {"/jobs": jobs, "/submit": lambda **job: asyncio.run(enqueue(**job))})
