"""A worker of two slots. Usage: worker REDIS_ADDRESS PORT"""

import logging
import sys

from arq import Worker, func
from arq.connections import RedisSettings

from benchmarks.real_bugs.shared import api, job


async def run(_: object, name: str, runtime: str) -> None:
    await job.run_async(name, runtime, "0")


address, port = sys.argv[1:]
logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
worker = Worker(
    [func(run)],
    redis_settings=RedisSettings.from_dsn(f"redis://{address}"),
    max_jobs=2,
    job_timeout=10,
    job_completion_wait=3600,
    keep_result_forever=True,
    poll_delay=0.2,
)
api.serve_in_background(int(port), {"/tasks": lambda: api.tasks(worker.loop)})
worker.run()
