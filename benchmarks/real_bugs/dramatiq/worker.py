"""A worker of two threads. Usage: worker REDIS_ADDRESS PORT"""

import logging
import sys

import dramatiq

from benchmarks.real_bugs.dramatiq.app import declare_actor
from benchmarks.real_bugs.shared import api

address, port = sys.argv[1:]
logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
dramatiq.Worker(declare_actor(address).broker, worker_threads=2).start()
api.serve(int(port), {"/threads": api.threads})
