"""A worker, which runs one task at a time. Usage: worker REDIS_ADDRESS"""

import sys

from benchmarks.real_bugs.tasktiger.app import connect

connect(sys.argv[1]).run_worker()
