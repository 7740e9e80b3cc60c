"""A worker of two threads that stops gracefully. Usage: worker REDIS_ADDRESS PORT"""

import logging
import signal
import sys
import threading

import dramatiq

from benchmarks.real_bugs.dramatiq.app import declare_actor
from benchmarks.real_bugs.shared import api

address, port = sys.argv[1:]
logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())
worker = dramatiq.Worker(declare_actor(address).broker, worker_threads=2)
worker.start()
api.serve_in_background(int(port), {"/threads": api.threads})
stopping.wait()
worker.stop()
