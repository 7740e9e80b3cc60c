"""A node exits unasked."""

from collections.abc import Iterator

from chaos.checks.base import Invariant, Symptom
from chaos.history.events import NodeDown, NodeUp


class Crash(Invariant):
    NAME = "crash"
    EVENTS = (NodeUp, NodeDown)

    def see(self, event: NodeUp | NodeDown) -> Iterator[Symptom]:
        state = self.state
        if isinstance(event, NodeUp):
            self.examined += 1
            return
        asked = any(
            fault.effect == "down" and event.node in fault.nodes for fault in state.faults.values()
        )
        # Before the cluster is ready, an exit is a failure to start.
        if state.ready and not asked:
            reason = f"exits with status {event.status}"
            summary = f"{event.node} exited with status {event.status}, and nobody had asked it to"
            yield Symptom(event.node, f"node {event.node}", reason, summary)
