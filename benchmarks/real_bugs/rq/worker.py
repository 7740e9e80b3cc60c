"""A forking worker, with RQ's scheduler. Usage: worker REDIS_ADDRESS PORT NODE unique|fixed"""

import inspect
import os
import sys
import time

import redis
import rq

from benchmarks.real_bugs.rq import timers
from benchmarks.real_bugs.shared import api

# A read of the queue blocks for 15 s less than this.
_WORKER_TTL = 17

address, port, node, naming = sys.argv[1:]
timers.shorten()
api.serve_in_background(int(port), {"/threads": api.threads})
connection = redis.Redis.from_url(f"redis://{address}")
settings = inspect.signature(rq.Worker).parameters
worker = timers.Worker(
    [rq.Queue(connection=connection)],
    name=node if naming == "fixed" else f"{node}.{os.getpid()}",
    connection=connection,
    job_monitoring_interval=1,
    **{"worker_ttl" if "worker_ttl" in settings else "default_worker_ttl": _WORKER_TTL},
)
# RQ refuses a name until its last holder's record expires. A supervisor would keep trying too.
while connection.exists(worker.key) and not connection.hexists(worker.key, "death"):
    time.sleep(0.5)
worker.work(with_scheduler=True)
