"""This check finds a node that exits unasked."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import FORBIDDEN, Claim, Happened, Symptom
from chaos.history.events import Event, FaultBegan, FaultEnded, FaultProven, NodeDown, NodeUp
from chaos.history.exits import loops, may_be_explained
from chaos.history.nodes import STEADY
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks
from chaos.spec.steps import MAY_END_A_NODE

_ORDERLY = (0, 130, 143)
"""These statuses stand for success, SIGINT and SIGTERM."""
_BROKEN = (132, 135, 136, 139)
"""These stand for SIGILL, SIGBUS, SIGFPE and SIGSEGV, which are no way to give up on purpose."""


class _Damage(NamedTuple):
    is_a_signal: bool
    excuses_until: float = math.inf


class Crash(Invariant):
    EVENTS = (NodeUp, NodeDown, FaultBegan, FaultProven, FaultEnded)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._damage: dict[str, dict[int, _Damage]] = defaultdict(dict)
        """For each node, these faults may end its present life."""
        self._excused: list[tuple[NodeDown, set[int]]] = []
        """These exits count as crashes after all, if their faults turn out to have hit nothing."""

    def see(self, event: Event, changes: Changes) -> Iterator[Symptom]:
        match event:
            case NodeUp():
                self.examined += 1
                self._damage.pop(event.node, None)
            case FaultBegan() if event.effect in MAY_END_A_NODE:
                for name in event.nodes:
                    self._damage[name][event.id] = _Damage(is_a_signal=event.kind == "signal")
            case FaultProven():
                yield from self._proven(event)
            case FaultEnded() if event.undone:
                self._healed(event)
            case NodeDown() if not self._is_explained(event):
                if faults := self._faults_behind(event):
                    self._excused.append((event, faults))
                else:
                    yield self._crash(event)

    def _healed(self, event: FaultEnded) -> None:
        until = event.t + self.checks.grace("recovery")
        for faults in (self._damage[name] for name in event.nodes):
            if event.id in faults:
                faults[event.id] = faults[event.id]._replace(excuses_until=until)

    def _faults_behind(self, exit: NodeDown) -> set[int]:
        return {
            number
            for number, damage in self._damage[exit.node].items()
            if exit.t <= damage.excuses_until and (damage.is_a_signal or exit.status not in _BROKEN)
        }

    def _proven(self, proof: FaultProven) -> Iterator[Symptom]:
        missed = set(proof.spared) if proof.effective else set(self.state.nodes)
        for name in missed:
            self._damage[name].pop(proof.id, None)
        excused, self._excused = self._excused, []
        for exit, faults in excused:
            if proof.id not in faults:
                self._excused.append((exit, faults))
            elif exit.node in missed and faults == {proof.id}:
                yield self._crash(exit)
            elif exit.node in missed:
                self._excused.append((exit, faults - {proof.id}))

    def _is_explained(self, event: NodeDown) -> bool:
        state = self.state
        slow_shutdown = state.nodes[event.node].told_to_exit and event.status in _ORDERLY
        # Before the cluster is ready, an exit is a failure to start.
        if not state.ready:
            return True
        if event.status in _BROKEN:
            return False
        if state.calm.is_held(event.node, "down") or slow_shutdown:
            return True
        supervised = state.target.nodes[event.node].supervised
        return supervised and may_be_explained(state, self.checks, event.node, event.t)

    def _crash(self, event: NodeDown) -> Symptom:
        state = self.state
        supervised = state.target.nodes[event.node].supervised
        reason = f"exits with status {event.status}"
        summary = f"{event.node} exited with status {event.status}, and nobody had asked it to"
        if state.nodes[event.node].told_to_exit and event.status in _BROKEN:
            summary = f"{event.node} was asked to stop, and broke with status {event.status}"
        if supervised and loops(state, self.checks, event.node):
            reason = f"keeps exiting with status {event.status}"
            summary = f"{event.node} {reason}, each time that it is started again"
        # A supervised node may give up by design, as when it cannot renew a lease in time.
        by_design = supervised and event.status not in _BROKEN
        claim: Claim = Happened(event.t - STEADY, event.t) if by_design else FORBIDDEN
        return Symptom(event.node, f"node {event.node}", reason, summary, claim=claim)

    def suspicions(self) -> Iterator[str]:
        """A node that loops is up for much of the time."""
        state, steady = self.state, min(STEADY, self.checks.grace("recovery"))
        for name, node in state.nodes.items():
            revived = state.target.nodes[name].supervised and node.exited_unasked
            if revived and node.up and state.now - node.up_since < steady:
                yield f"{name} exited, and has only just been started again"
