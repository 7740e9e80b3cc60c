"""The broker and the task, which the front and the workers share."""

import inspect
from typing import Any

from taskiq_redis import RedisStreamBroker

from benchmarks.real_bugs.shared import job

# Later releases added these. By default a message is reclaimed after ten minutes, the lock for
# reclaiming never expires, and one worker reads up to 100 messages at once.
_SETTINGS = {"idle_timeout": 8_000, "unacknowledged_lock_timeout": 10, "xread_count": 1}


def declare_task(address: str) -> Any:
    known = inspect.signature(RedisStreamBroker).parameters
    settings = {name: value for name, value in _SETTINGS.items() if name in known}
    broker = RedisStreamBroker(f"redis://{address}", consumer_id="0", xread_block=1_000, **settings)
    return broker.register_task(job.run_async, task_name="run")
