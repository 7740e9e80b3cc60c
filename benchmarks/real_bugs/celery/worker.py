"""A worker of two processes. Usage: worker REDIS_ADDRESS NAME"""

import sys

from benchmarks.real_bugs.celery.app import declare_task

address, name = sys.argv[1:]
options = ["--concurrency=2", "--loglevel=INFO", f"--hostname={name}@localhost"]
declare_task(address).app.worker_main(["worker", *options])
