"""This module tells a job queue, which is a broker and workers with no leader, from a scheduler."""

import re
from typing import NamedTuple

from chaos.authoring.services import Service

_LEADS = re.compile(r"control|ctl|master|leader|manager|coordinator|head(?!less)")
_FIRES_JOBS = re.compile(r"beat|sched|cron|clock")
_SERVES = re.compile(r"server|(?<![a-z])api")


class Queue(NamedTuple):
    workers: list[str]
    producer: str | None
    """This node is the likeliest to send jobs, and to run none."""


def guess_queue(nodes: dict[str, Service]) -> Queue | None:
    workers = [name for name, each in nodes.items() if each.is_a_worker and not each.is_database]
    others = [name for name, each in nodes.items() if not (each.is_a_worker or each.is_database)]

    def has(sign: re.Pattern[str]) -> bool:
        return any(sign.search(name.lower()) for name in others)

    # A scheduler with an API of its own may well hand its jobs to a queue.
    is_led = has(_LEADS) or (has(re.compile("sched")) and has(_SERVES))
    if is_led or not (workers and any(each.is_a_broker for each in nodes.values())):
        return None
    senders = [name for name in others if not _FIRES_JOBS.search(name.lower())]
    return Queue(workers, max(senders, key=lambda name: nodes[name].api_is_known, default=None))
