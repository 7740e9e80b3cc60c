"""This module lists the topics that can be observed, and the keys that each one takes."""

from typing import NamedTuple, get_args

from chaos.spec.steps import JobState, WorkerState


class Topic(NamedTuple):
    name: str
    keys: tuple[str, ...] = ()
    """An observation of this topic takes these keys, which some other topic does not take."""
    fields: tuple[str, ...] = ()
    """These fields of a row are looked up under their own names unless they are mapped."""
    takes_own_fields: bool = True
    states: tuple[str, ...] = ()
    formats: tuple[str, ...] = ()
    needs_format: bool = False
    """This is true if the topic's formats cannot be told apart by looking at an answer."""


LEADER = Topic("leader")
JOBS = Topic(
    "jobs",
    keys=("items", "fields", "states", "forgets"),
    fields=("id", "state"),
    states=get_args(JobState),
)
WORKERS = Topic(
    "workers",
    keys=("items", "fields", "states"),
    fields=("name", "state"),
    states=get_args(WorkerState),
)
TASKS = Topic(
    "tasks",
    keys=("items", "fields", "format", "proc"),
    fields=("entry", "creator", "frame", "stack"),
    takes_own_fields=False,
    formats=("go", "python", "json"),
    needs_format=True,
)
METRICS = Topic("metrics", keys=("items", "fields", "format"), formats=("prometheus", "json"))
EXECUTIONS = Topic(
    "executions",
    keys=("items", "fields"),
    fields=("id", "job", "node", "start", "end", "seen"),
    takes_own_fields=False,
)

JOB = Topic(
    "job",
    keys=("items", "fields", "states"),
    fields=("state",),
    takes_own_fields=False,
    states=get_args(JobState),
)
"""This topic is read for one job at a time."""

CLOCK = Topic("clock", keys=("fields",), fields=("time",), takes_own_fields=False)
"""This topic is never polled. It is read when a clock is shifted, and when it is put back."""

BY_NAME = {topic.name: topic for topic in (LEADER, JOBS, WORKERS, TASKS, METRICS, EXECUTIONS)}


def taking(key: str) -> list[str]:
    """Returns the topics that a key is reserved for, or an empty list if all topics take it."""
    return [topic.name for topic in BY_NAME.values() if key in topic.keys]
