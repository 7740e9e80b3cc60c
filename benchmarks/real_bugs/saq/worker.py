"""A worker of two slots. Usage: worker REDIS_ADDRESS PORT NODE"""

import asyncio
import logging
import sys
from typing import Any

from saq import Queue, Worker

from benchmarks.real_bugs.shared import api, job

address, port, node = sys.argv[1:]


async def run(context: dict[str, Any], *, name: str, runtime: str, status: str) -> None:
    await context["job"].update(meta={"node": node})
    await job.run_async(name, runtime, status)


async def main() -> None:
    loop = asyncio.get_running_loop()

    def tasks() -> list[dict[str, str]]:
        coroutines = (task.get_coro() for task in asyncio.all_tasks(loop))
        return [{"entry": getattr(coroutine, "__qualname__", "")} for coroutine in coroutines]

    api.serve_in_background(int(port), {"/tasks": tasks})
    queue = Queue.from_url(f"redis://{address}")
    # By default it sweeps up abandoned jobs every 60 s.
    await Worker(queue, [run], concurrency=2, timers={"sweep": 2}).start()


logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
asyncio.run(main())
