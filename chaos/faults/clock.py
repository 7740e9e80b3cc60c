"""The `clock` fault shifts the wall clock of some nodes."""

from typing import Self

from chaos.cluster.base import Clocks, ClusterError
from chaos.cluster.needs import Need
from chaos.faults.base import Action, NoEffect, Sample, Tools
from chaos.faults.select import Picker
from chaos.history.events import Doubted
from chaos.history.state import State
from chaos.spec.dump import in_words
from chaos.spec.steps import Clock
from chaos.spec.target import Target
from chaos.spec.units import Offset

_PATIENCE, _LOOK_EVERY = 10.0, 0.2
_SLACK = 5.0
"""A daemon's time may be this many seconds old, as when it is the last renewal of a lease."""


class ClockAction(Action):
    MAKES = Clock
    NOVELTY = 2.5
    step: Clock
    cluster: Clocks

    def __init__(self, step: Clock, nodes: list[str], others: list[str], tools: Tools) -> None:
        super().__init__(step, nodes, others, tools)
        self.offset = int(step.offset)
        self._usual: dict[str, float] = {}
        """This holds each node's lead over our clock before the shift.

        An engine in a virtual machine has a clock of its own, and a time may lack its zone.
        """

    @staticmethod
    def need(step: Clock) -> Need:
        return Need(step, Clocks)

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        """Offers shifts only with `observe.clock`, since they load a library into the nodes."""
        offsets = {30: 0.3, -30: 0.15} if target.observe.clock else {}
        return [Sample(Clock(nodes="any", offset=Offset(n)), p) for n, p in offsets.items()]

    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        return Action.can_hit(state, node) and not state.calm.is_held(node, "skewed")

    @classmethod
    def aim(cls, step: Clock, picker: Picker, tools: Tools) -> Self | None:
        """Keeps an optional fault, as in a soak, to nodes on which the shift can be proven."""
        state, target = picker.state, picker.state.target
        pool = set(target.nodes)
        if step.optional and any(map(target.witness, pool)):
            pool = {node for node in pool if target.witness(node) and not _may_be_mute(state, node)}
        nodes = picker.select(step.nodes, lambda node: node in pool and cls.can_hit(state, node))
        return cls(step, nodes, [], tools) if nodes else None

    def apply(self) -> None:
        self.side_by_side(self._shift, self.nodes)

    def _shift(self, node: str) -> None:
        if not isinstance(lead := self.tools.crew.read_clock(node), str):
            self._usual[node] = lead
        self.cluster.shift_clock(node, self.offset)

    def prove(self) -> None:
        self.side_by_side(self._prove_on, self.nodes)

    def _prove_on(self, node: str) -> None:
        match self._await(node, self.offset):
            case str() if self.step.optional and self._has_company(node):
                raise NoEffect(f"{node} gave no time while another fault was in force")
            case str(why):
                self._doubt(node, f"was not confirmed by a time from {node}: {why}")
            case float(shift):
                raise ClusterError(
                    f"the time that {node} gives is shifted by {shift:+.0f}s, not {self.offset:+d}s"
                )

    def _has_company(self, node: str) -> bool:
        """Tells whether another fault is in force, which may keep the node from answering."""
        with self.tools.journal.locked() as state:
            others = any(each.effect != "skewed" for each in state.calm.faults.values())
            return others and state.target.witness(node) is not None

    def undo(self, nodes: list[str]) -> None:
        self.side_by_side(self._put_back, nodes)

    def _put_back(self, node: str) -> None:
        self.cluster.shift_clock(node, 0)
        # Some daemons never let the time that they give go backwards, so this is no reason to stop.
        if isinstance(shift := self._await(node, 0), float):
            self._doubt(node, f"was undone, and the time that {node} gives is {shift:+.0f}s off")

    def _await(self, node: str, wanted: int) -> float | str | None:
        """Waits until the daemon shows the wanted shift, and then returns None.

        Otherwise it returns the shift that the daemon shows, or why the daemon gave no time.
        """
        journal, slack = self.tools.journal, min(abs(self.offset) / 2, _SLACK)
        deadline = journal.now() + _PATIENCE * journal.clock.speed
        while True:
            with journal.locked() as state:
                if not state.awake(node):
                    return "it is down or paused"
                may_be_mute = self.step.optional and _may_be_mute(state, node)
            lead = self.tools.crew.read_clock(node)
            shift = lead if isinstance(lead, str) else float(lead - self._usual.get(node, 0))
            if not isinstance(shift, str) and abs(shift - wanted) <= slack:
                return None
            # The fault that keeps the node from answering cannot be undone while we hold it.
            if isinstance(shift, str) and (may_be_mute or not state.target.witness(node)):
                return shift
            if journal.now() > deadline:
                is_known = isinstance(shift, str) or node in self._usual
                return shift if is_known else "it gave none before the shift, to compare with"
            journal.sleep_until(journal.now() + _LOOK_EVERY)

    def _doubt(self, node: str, what: str) -> None:
        step = in_words(self.step)
        self.tools.journal.record(Doubted(f"`{step}` {what}", "fault", node, step=step))


def _may_be_mute(state: State, node: str) -> bool:
    """Tells whether a fault may silence the node, as a paused daemon or a slow disk can."""
    return state.calm.is_held(node, "part", "slow", "failing")
