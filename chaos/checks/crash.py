"""A node exits unasked."""

from collections.abc import Iterator

from chaos.checks.base import Invariant
from chaos.checks.symptom import Symptom
from chaos.history.events import NodeDown, NodeUp
from chaos.history.state import Changes

_ORDERLY = (0, 130, 143)
"""Success, or the statuses that stand for SIGINT and SIGTERM."""


class Crash(Invariant):
    EVENTS = (NodeUp, NodeDown)

    def see(self, event: NodeUp | NodeDown, changes: Changes) -> Iterator[Symptom]:
        state = self.state
        if isinstance(event, NodeUp):
            self.examined += 1
            return
        slow_shutdown = state.nodes[event.node].told_to_exit and event.status in _ORDERLY
        # Before the cluster is ready, an exit is a failure to start.
        if state.ready and not (state.calm.is_meant_to_be_down(event.node) or slow_shutdown):
            reason = f"exits with status {event.status}"
            summary = f"{event.node} exited with status {event.status}, and nobody had asked it to"
            yield Symptom(event.node, f"node {event.node}", reason, summary)
