"""What is known about one node."""

from typing import NamedTuple

import msgspec

from chaos.history.events import Poll, TaskGroups, Worker

NEVER = float("-inf")
OWN_LIST = "its status"
"""In a node's place, for the list of jobs that we keep for a system that has none."""
STEADY = 10.0
"""A node that has been up for this long has started, as Docker's restart policies also take it."""


class NodeState(msgspec.Struct):
    up: bool = False
    life: int = 0
    """How many times it has started."""
    up_since: float = 0.0
    status: int | None = None
    """The status of its last exit."""
    told_to_exit: bool = False
    """A fault has asked it to exit, in this life."""
    may_exit_until: float = NEVER
    """When a fault that may end it last ended, in this life. Infinite while one is in force."""
    exited_unasked: bool = False
    """Its last exit was none that we asked for."""
    brief_lives: int = 0
    """How many of its lives in a row ended unasked before they were steady."""
    claims: bool = False
    term: int = 0
    """Rises whenever it gains or loses the lead."""
    last: dict[str, Poll] = {}
    """The last poll of each topic, in this life."""
    workers: list[Worker] = []
    tasks: TaskGroups = {}
    stacks: dict[str, dict[str, str]] = {}
    metrics: dict[str, float] = {}


class Listed(NamedTuple):
    """A worker, as a node last listed it."""

    worker: Worker
    node: str
    read_at: float
    """NEVER while that list does not count."""


class Roster(NamedTuple):
    """The workers of the cluster."""

    listed: list[Listed]
    read_at: float
    """When the oldest of its lists was read. NEVER while it may be incomplete or out of date."""

    @property
    def known(self) -> list[Worker]:
        return [each.worker for each in self.listed if each.read_at > NEVER]
