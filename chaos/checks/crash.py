"""A node exits unasked."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from chaos.checks.base import Invariant
from chaos.checks.symptom import Symptom
from chaos.history.events import FaultBegan, FaultProven, NodeDown, NodeUp
from chaos.history.nodes import STEADY
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks
from chaos.spec.steps import MAY_END_A_NODE

_ORDERLY = (0, 130, 143)
"""Success, or the statuses that stand for SIGINT and SIGTERM."""
LOOP = 3
"""So many brief lives in a row."""


def may_be_explained(state: State, checks: Checks, name: str, exited_at: float) -> bool:
    """Whether a fault may be why something exited that counts on being started again."""
    last = state.calm.last_fault_at
    recent = last is not None and exited_at - last <= checks.grace("recovery")
    return recent or state.calm.is_under_a_fault(name) or not state.calm.faults_are_tolerated


def died_of_a_wound(state: State, checks: Checks, name: str) -> bool:
    """For a node that is down: a fault that may end it was in force, or had only just ended."""
    node = state.nodes[name]
    return node.up_since <= node.wounded_until + checks.grace("recovery")


def loops(state: State, checks: Checks, name: str) -> bool:
    """For a node that is down."""
    node = state.nodes[name]
    explained = may_be_explained(state, checks, name, node.up_since)
    return state.ready and node.brief_lives >= LOOP and not explained


class Crash(Invariant):
    EVENTS = (NodeUp, NodeDown, FaultBegan, FaultProven)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._wounds: dict[str, set[int]] = defaultdict(set)
        """For each node, the faults that may end this life of it."""
        self._excused: dict[str, NodeDown] = {}
        """Exits that count as crashes after all, if those faults turn out to have hit nothing."""

    def see(
        self, event: NodeUp | NodeDown | FaultBegan | FaultProven, changes: Changes
    ) -> Iterator[Symptom]:
        match event:
            case NodeUp():
                self.examined += 1
                self._wounds.pop(event.node, None)
                self._excused.pop(event.node, None)
            case FaultBegan() if event.effect in MAY_END_A_NODE:
                for name in event.nodes:
                    self._wounds[name].add(event.id)
            case FaultProven():
                yield from self._proven(event)
            case NodeDown() if not self._is_explained(event):
                if self._wounds[event.node] and died_of_a_wound(
                    self.state, self.checks, event.node
                ):
                    self._excused[event.node] = event
                else:
                    yield self._crash(event)

    def _proven(self, proof: FaultProven) -> Iterator[Symptom]:
        for name, wounds in self._wounds.items():
            if not proof.effective or name in proof.spared:
                wounds.discard(proof.id)
            if not wounds and (exit := self._excused.pop(name, None)):
                yield self._crash(exit)

    def _is_explained(self, event: NodeDown) -> bool:
        state = self.state
        slow_shutdown = state.nodes[event.node].told_to_exit and event.status in _ORDERLY
        # Before the cluster is ready, an exit is a failure to start.
        if not state.ready or state.calm.is_held(event.node, "down") or slow_shutdown:
            return True
        supervised = state.target.nodes[event.node].supervised
        return supervised and may_be_explained(state, self.checks, event.node, event.t)

    def _crash(self, event: NodeDown) -> Symptom:
        state = self.state
        supervised = state.target.nodes[event.node].supervised
        reason = f"exits with status {event.status}"
        summary = f"{event.node} exited with status {event.status}, and nobody had asked it to"
        if supervised and loops(state, self.checks, event.node):
            reason = f"keeps exiting with status {event.status}"
            summary = f"{event.node} {reason}, each time that it is started again"
        return Symptom(event.node, f"node {event.node}", reason, summary)

    def suspicions(self) -> Iterator[str]:
        """A node that loops is up for much of the time."""
        state, steady = self.state, min(STEADY, self.checks.grace("recovery"))
        for name, node in state.nodes.items():
            revived = state.target.nodes[name].supervised and node.exited_unasked
            if revived and node.up and state.now - node.up_since < steady:
                yield f"{name} exited, and has only just been started again"
