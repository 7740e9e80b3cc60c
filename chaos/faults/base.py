"""This module defines the base class and the tools that every kind of fault uses."""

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
    """A fault calls on the rest of the run through this interface."""

    def operate(self, operation: str, node: str, job: str | None) -> Answered:
        """Calls an operation on a node, perhaps for a job."""

    def read_clock(self, node: str) -> float | str:
        """Returns how far the time that the node's daemon gives is ahead, or why it gave none."""

    def safe(self, text: str) -> str:
        """Returns a node's output as one short line, with no secret in it."""

    def tend(self, node: str) -> None:
        """Starts the node again if it dies of a fault that has already been undone."""

    def revive(self, node: str) -> None:
        """Starts the node, unless it is up or has just been started by someone else."""


class Tools(NamedTuple):
    cluster: Runtime
    journal: Journal
    crew: Crew
    set_link: Callable[[object, list[Pair], Link, Callable[[], None]], None]
    """This replaces one fault's share of the links, and calls back before it measures them."""
    used_links: set[Pair]
    """The system had used these links by the time that a soak's round began."""


class Sample(NamedTuple):
    """A sample is one way to make a fault that needs no knowledge of the system."""

    step: Fault
    promise: float
    """This rates, from 0 to 1, how likely the sample is to show a bug that the others do not."""


class NoEffect(Exception):
    """The fault was tried, and found nothing in the system to act on."""


class Idle(Exception):
    """The fault was in force on its links, and no traffic met it."""


class Action:
    """An action is one use of a fault. Its methods raise ClusterError when the runtime fails.

    A subclass says which model it `MAKES`, and narrows `cluster` to the part that it needs.
    """

    MAKES: ClassVar[type[Fault]]
    EXCLUSIVE: ClassVar[bool] = True
    """If true, no other exclusive fault may touch its nodes while this one is applied or undone."""
    PROVEN_AT_END: ClassVar[bool] = False
    PROVEN_AT_LAST_UNDO: ClassVar[bool] = False
    """If true, the proof waits for the undo of the last node. Otherwise it comes at the first."""
    NOVELTY: ClassVar[float] = 1
    """This is above 1 for a fault that reaches code that no other does, so hunts try it early."""
    IS_GRADUAL: ClassVar[bool] = False
    """If true, the fault is in force soon after `apply` begins, which then waits for the nodes."""
    is_undone_at_once = False
    offset = 0
    """The fault puts its nodes' clocks ahead by this many seconds."""

    def __init__(self, step: Any, nodes: list[str], others: list[str], tools: Tools) -> None:
        self.step, self.nodes, self.others, self.tools = step, nodes, others, tools
        self.services: list[str] = []
        """These services, which are not nodes, are on the far side of a link fault."""
        self.bypasses: list[Bypass] = []
        """These connections went round the fault while it was in force."""
        self.spared: list[str] = []
        """The fault found nothing to hit on these nodes."""
        self.backoff = 0.0
        """TCP keeps the fault's links silent for this many seconds after the latest undo."""
        self.cluster: Any = tools.cluster
        self.side_by_side = tools.journal.clock.side_by_side

    @staticmethod
    def need(step: Any) -> Need:
        raise NotImplementedError

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        """Returns the faults that a hunt may try. The hunt chooses `nodes` and `for` itself."""
        raise NotImplementedError

    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        return state.awake(node) and not state.calm.under(node, "down")

    @classmethod
    def aim(cls, step: Any, picker: Picker, tools: Tools) -> Self | None:
        """Chooses the nodes to hit, and changes nothing. Returns None if none can be hit now."""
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
        """This effect decides which of `heal`, `resume` and `start` undoes the fault."""
        return self.effect

    @property
    def has_missed(self) -> bool:
        """Tells whether a fault that failed has changed nothing, and so needs no undo."""
        return False

    @property
    def disturbs(self) -> bool:
        """Tells whether the cluster gets a new grace period because of this fault."""
        return True

    def apply(self) -> None:
        raise NotImplementedError

    def prove(self) -> None:
        """Asks the system whether the fault is in force."""

    def fate_of(self, held: Message) -> Literal["passes", "lost", "waits"]:
        """Says what becomes of a held message or sync once the fault is in force.

        A message or sync that "waits" stays held until the fault is undone.
        """
        return "passes"

    def why_useless(self) -> str:
        """Says why an idle fault could have had no effect at any other time either, or ""."""
        return ""

    def freed_by(self, named: list[str]) -> list[str]:
        """Returns the nodes to undo the fault for, when a step such as `heal` names `named`."""
        return named

    def blockers(self, state: State) -> set[str]:
        """Returns the nodes that must be woken before the fault can be undone."""
        return set()

    def undo(self, nodes: list[str]) -> None:
        """Undoes the fault for some of its nodes, and asks the system whether that worked."""
