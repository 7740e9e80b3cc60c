"""The settings and the task, which the front and the workers share."""

import os
import subprocess
from typing import Any

import redis
from setproctitle import setproctitle
from tasktiger import TaskTiger, fixed


def run(name: str, runtime: str) -> None:
    """The forked process takes a name of its own, so that a fault can tell it from the worker."""
    setproctitle("tiger-task")
    # The script stands for work done in this process, so it must not outlive it.
    script = [os.environ["LEDGER_JOB"], name, runtime]
    subprocess.run(["setpriv", "--pdeathsig=KILL", *script], check=True)


def connect(address: str) -> Any:
    config = {
        # The defaults are 10, 60 and 30 s, and a minute before a retry.
        "ACTIVE_TASK_UPDATE_TIMER": 1,
        "ACTIVE_TASK_UPDATE_TIMEOUT": 5,
        "REQUEUE_EXPIRED_TASKS_INTERVAL": 2,
        "DEFAULT_RETRY_METHOD": fixed(1, 4),
    }
    store = redis.Redis.from_url(f"redis://{address}", decode_responses=True)
    return TaskTiger(store, config, setup_structlog=True)
