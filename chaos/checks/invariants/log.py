"""This check finds a forbidden line in a log."""

from collections.abc import Iterator

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import FORBIDDEN, Symptom
from chaos.history.events import Logged, NodeUp
from chaos.history.state import Changes


class Log(Invariant):
    EVENTS = (Logged, NodeUp)

    def see(self, event: Logged | NodeUp, changes: Changes) -> Iterator[Symptom]:
        if isinstance(event, NodeUp):
            self.examined += 1
            return
        for pattern in self.settings.forbid:
            if pattern in event.patterns:
                subject, summary = f"the log of {event.node}", f"{event.node} logged: {event.line}"
                yield Symptom(event.node, subject, f"logs {pattern}", summary, claim=FORBIDDEN)
