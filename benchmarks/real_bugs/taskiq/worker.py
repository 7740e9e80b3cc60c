"""A worker of two slots, like one process of `taskiq worker`. Usage: worker REDIS_ADDRESS PORT"""

import asyncio
import logging
import signal
import sys

from taskiq.receiver import Receiver

from benchmarks.real_bugs.shared import api
from benchmarks.real_bugs.taskiq.app import declare_task


async def work(address: str, port: str) -> None:
    loop, finish = asyncio.get_running_loop(), asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, finish.set)
    api.serve_in_background(int(port), {"/tasks": lambda: api.tasks(loop)})
    broker = declare_task(address).broker
    broker.is_worker_process = True
    await Receiver(broker, max_async_tasks=2).listen(finish)


logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
asyncio.run(work(*sys.argv[1:]))
