"""What is known about one node."""

import msgspec

from chaos.history.events import Poll, TaskGroups, Worker

NEVER = float("-inf")


class NodeState(msgspec.Struct):
    up: bool = False
    life: int = 0
    """How many times it has started."""
    up_since: float = 0.0
    status: int | None = None
    """Of its last exit."""
    claims: bool = False
    term: int = 0
    """Rises whenever it gains or loses the lead."""
    last: dict[str, Poll] = {}
    """The last poll of each topic."""
    read_at: dict[str, float] = {}
    """The start of the last poll of each topic that gave a view, in this life."""
    workers: list[Worker] = []
    tasks: TaskGroups = {}
    stacks: dict[str, dict[str, str]] = {}
    metrics: dict[str, float] = {}
