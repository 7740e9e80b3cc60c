"""This module holds what is known about one node."""

from typing import NamedTuple

import msgspec

from chaos.history.events import Poll, TaskGroups, Worker

NEVER = float("-inf")
OWN_LIST = "its status"
"""This takes a node's place for the list of jobs that we keep if the system has none."""
STEADY = 10.0
"""A node that has been up for this long has started, as Docker's restart policies also take it."""


class NodeState(msgspec.Struct):
    up: bool = False
    life: int = 0
    """The node has started so many times."""
    up_since: float = 0.0
    status: int | None = None
    """This is the status of the node's last exit."""
    told_to_exit: bool = False
    """If true, a fault has asked the node to exit in this life."""
    may_exit_until: float = NEVER
    """A fault that may end this life last ended then. It is infinite while one is in force."""
    exited_unasked: bool = False
    """If true, we did not ask for the node's last exit."""
    brief_lives: int = 0
    """So many lives in a row ended unasked before they were steady."""
    claims: bool = False
    term: int = 0
    """The term rises whenever the node gains or loses the lead."""
    last: dict[str, Poll] = {}
    """This holds the last poll of each topic, in this life."""
    workers: list[Worker] = []
    tasks: TaskGroups = {}
    stacks: dict[str, dict[str, str]] = {}
    metrics: dict[str, float] = {}


class Listed(NamedTuple):
    """This is a worker, as a node last listed it."""

    worker: Worker
    node: str
    read_at: float
    """This is NEVER while that list does not count."""


class Roster(NamedTuple):
    """The roster has the workers of the cluster."""

    listed: list[Listed]
    read_at: float
    """The oldest list was read then. It is NEVER while the roster may be incomplete or old."""

    @property
    def known(self) -> list[Worker]:
        return [each.worker for each in self.listed if each.read_at > NEVER]
