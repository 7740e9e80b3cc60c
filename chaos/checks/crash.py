"""A node exits unasked."""

from collections.abc import Iterator

from chaos.checks.base import Invariant
from chaos.checks.symptom import Symptom
from chaos.history.events import NodeDown, NodeUp
from chaos.history.nodes import STEADY
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_ORDERLY = (0, 130, 143)
"""Success, or the statuses that stand for SIGINT and SIGTERM."""
LOOP = 3
"""So many brief lives in a row."""


def may_be_explained(state: State, checks: Checks, name: str, exited_at: float) -> bool:
    """Whether a fault may be why something exited that counts on being started again."""
    last = state.calm.last_fault_at
    recent = last is not None and exited_at - last <= checks.grace("recovery")
    return recent or state.calm.is_under_a_fault(name) or not state.calm.faults_are_tolerated


def loops(state: State, checks: Checks, name: str) -> bool:
    """For a node that is down."""
    node = state.nodes[name]
    explained = may_be_explained(state, checks, name, node.up_since)
    return state.ready and node.brief_lives >= LOOP and not explained


class Crash(Invariant):
    EVENTS = (NodeUp, NodeDown)

    def see(self, event: NodeUp | NodeDown, changes: Changes) -> Iterator[Symptom]:
        state = self.state
        if isinstance(event, NodeUp):
            self.examined += 1
            return
        slow_shutdown = state.nodes[event.node].told_to_exit and event.status in _ORDERLY
        # Before the cluster is ready, an exit is a failure to start.
        if not state.ready or state.calm.is_meant_to_be_down(event.node) or slow_shutdown:
            return
        supervised = state.target.nodes[event.node].supervised
        if supervised and may_be_explained(state, self.checks, event.node, event.t):
            return
        reason = f"exits with status {event.status}"
        summary = f"{event.node} exited with status {event.status}, and nobody had asked it to"
        if supervised and loops(state, self.checks, event.node):
            reason = f"keeps exiting with status {event.status}"
            summary = f"{event.node} {reason}, each time that it is started again"
        yield Symptom(event.node, f"node {event.node}", reason, summary)

    def suspicions(self) -> Iterator[str]:
        """A node that loops is up for much of the time."""
        state, steady = self.state, min(STEADY, self.checks.grace("recovery"))
        for name, node in state.nodes.items():
            revived = state.target.nodes[name].supervised and node.exited_unasked
            if revived and node.up and state.now - node.up_since < steady:
                yield f"{name} exited, and has only just been started again"
