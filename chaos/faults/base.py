"""What every kind of fault is made of."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

from chaos.cluster.base import Bypass, Link, Pair, Runtime
from chaos.cluster.needs import Need
from chaos.faults.select import Picker
from chaos.history.events import Answered
from chaos.history.journal import Journal
from chaos.history.points import Message
from chaos.history.state import State
from chaos.spec.steps import Effect, Fault, Selector
from chaos.spec.target import Target


class Crew(Protocol):
    """What the rest of a run does for a fault."""

    def operate(self, operation: str, node: str, job: str | None) -> Answered:
        """Calls an operation on a node, perhaps for a job."""

    def read_clock(self, node: str) -> float | str:
        """How far a time that its daemon produced is ahead of ours, or why there is none."""

    def safe(self, text: str) -> str:
        """A node's words as one short line, with no secret in it."""

    def tend(self, node: str) -> None:
        """Starts the node again if it dies of a fault that has already been undone."""

    def revive(self, node: str) -> None:
        """Starts it, unless it is up or has just been started by someone else."""


class Tools(NamedTuple):
    cluster: Runtime
    journal: Journal
    crew: Crew
    set_link: Callable[[object, list[Pair], Link, Callable[[], None]], None]
    """Replaces one fault's share of the links, and calls back before it measures them."""
    used_links: set[Pair]
    """Those that the system had used when a soak's round began."""


class Sample(NamedTuple):
    """One way to make a fault that needs no knowledge of the system."""

    step: Fault
    promise: float
    """How likely it is to show a bug that the others do not, from 0 to 1."""


class NoEffect(Exception):
    """The fault was tried, and the system gave it nothing to bite on."""


class Idle(Exception):
    """The fault was in force on its links, and no traffic met it."""


class Action:
    """One use of a fault. Its methods raise ClusterError when the runtime lets them down.

    A subclass says which model it `MAKES`, and narrows `cluster` to the part that it needs.
    """

    MAKES: ClassVar[type[Fault]]
    EXCLUSIVE: ClassVar[bool] = True
    """No other fault may start, stop or freeze its nodes while it is being applied or undone."""
    PROVEN_AT_END: ClassVar[bool] = False
    PROVEN_AT_LAST_UNDO: ClassVar[bool] = False
    """Otherwise one that is proven at its end is so as soon as it is undone for any node."""
    NOVELTY: ClassVar[float] = 1
    """Above 1 if it reaches code that no other fault does, so that a hunt tries it early."""
    IS_GRADUAL: ClassVar[bool] = False
    """It is in force soon after `apply` begins, which then waits for the nodes to wind up."""
    is_undone_at_once = False
    offset = 0
    """The seconds by which it puts its nodes' clocks ahead."""

    def __init__(self, step: Any, nodes: list[str], others: list[str], tools: Tools) -> None:
        self.step, self.nodes, self.others, self.tools = step, nodes, others, tools
        self.services: list[str] = []
        """Those that are no nodes, on the far side of a link fault."""
        self.bypasses: list[Bypass] = []
        """What went round it while it was in force."""
        self.spared: list[str] = []
        """The nodes on which its proof found nothing, though it did on others."""
        self.backoff = 0.0
        """For how long TCP keeps its links silent after its latest undo."""
        self.cluster: Any = tools.cluster
        self.side_by_side = tools.journal.clock.side_by_side

    @staticmethod
    def need(step: Any) -> Need:
        raise NotImplementedError

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        """What a hunt may try on any node. It chooses `nodes` and `for` itself."""
        raise NotImplementedError

    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        return state.awake(node) and not state.calm.under(node, "down")

    @classmethod
    def aim(cls, step: Any, picker: Picker, tools: Tools) -> Self | None:
        """Chooses whom it hits, and changes nothing. None if there is nobody to hit now."""
        nodes = cls.pick(step.nodes, picker)
        return cls(step, nodes, [], tools) if nodes else None

    @classmethod
    def pick(cls, selector: Selector, picker: Picker) -> list[str]:
        if not selector:
            return []
        return picker.select(selector, lambda node: cls.can_hit(picker.state, node))

    @property
    def effect(self) -> Effect:
        effect: Effect = self.step.EFFECT
        return effect

    @property
    def undone_as(self) -> Effect:
        """Decides which of `heal`, `resume` and `start` undoes it."""
        return self.effect

    @property
    def has_missed(self) -> bool:
        """After a failure: it changed nothing, so that there is nothing to undo."""
        return False

    @property
    def disturbs(self) -> bool:
        """Whether the cluster gets new grace for it."""
        return True

    def apply(self) -> None:
        raise NotImplementedError

    def prove(self) -> None:
        """Asks the system whether the fault is in force."""

    def fate_of(self, held: Message) -> Literal["passes", "lost", "waits"]:
        """What becomes of a held message or sync once it is in force. One that waits is held on."""
        return "passes"

    def why_useless(self) -> str:
        """For a fault that was idle: why it could have had no effect at any other time either."""
        return ""

    def freed_by(self, named: list[str]) -> list[str]:
        """The nodes to undo it for, when a step such as `heal` names these."""
        return named

    def blockers(self, state: State) -> set[str]:
        """The nodes that must be woken before it can be undone."""
        return set()

    def undo(self, nodes: list[str]) -> None:
        """Undoes it for some of its nodes, and asks the system whether that worked."""
