"""A forbidden line appears."""

from collections.abc import Iterator

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import Symptom
from chaos.history.events import Logged, NodeUp
from chaos.history.state import Changes


class Log(Invariant):
    EVENTS = (Logged, NodeUp)

    def see(self, event: Logged | NodeUp, changes: Changes) -> Iterator[Symptom]:
        if isinstance(event, NodeUp):
            self.examined += 1
            return
        for pattern in self.settings.forbid:
            # Histories of format 1 do not say which patterns a line matched.
            if pattern in event.patterns or (not event.patterns and pattern.search(event.line)):
                summary = f"{event.node} logged: {event.line}"
                yield Symptom(event.node, f"the log of {event.node}", f"logs {pattern}", summary)
