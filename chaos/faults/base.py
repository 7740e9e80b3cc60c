"""What every kind of fault is made of."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from chaos.cluster.base import Link, Pair, Runtime
from chaos.history.events import Answered
from chaos.history.journal import Journal
from chaos.history.state import State
from chaos.spec.steps import Effect


class Tools(NamedTuple):
    cluster: Runtime
    journal: Journal
    operate: Callable[[str, str, str | None], Answered]
    """Calls an operation on a node, perhaps for a job."""
    set_link: Callable[[object, list[Pair], Link], None]
    """Replaces one fault's share of the links."""


class NoEffect(Exception):
    """The fault was tried, and the system gave it nothing to bite on."""


class Idle(Exception):
    """The fault was in force on its links, and no traffic met it."""


class Action:
    """One use of a fault. Its methods raise ClusterError when the runtime lets them down."""

    EXCLUSIVE: ClassVar[bool] = True
    """No other fault may start, stop or freeze its nodes while it is being applied or undone."""

    def __init__(self, step: Any, nodes: list[str], others: list[str], tools: Tools) -> None:
        self.step, self.nodes, self.others = step, nodes, others
        self.tools, self.cluster = tools, tools.cluster
        self.effect: Effect = step.EFFECT
        self.jobs: list[str] = []
        self.side_by_side = tools.journal.clock.side_by_side

    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        return state.awake(node) and not state.calm.under(node, "down")

    def apply(self) -> None:
        raise NotImplementedError

    def prove(self) -> None:
        """Asks the system whether the fault is in force."""

    def was_ever_in_the_way(self) -> bool:
        """For a fault that was idle: whether the system used its links at any other time."""
        return True

    def undo(self, nodes: list[str]) -> None:
        """Undoes it for some of its nodes, and asks the system whether that worked."""
