"""A forbidden line appears."""

import re
from collections.abc import Iterator

from chaos.checks.base import Invariant, Symptom
from chaos.history.events import Logged, NodeUp


class Log(Invariant):
    NAME = "log"
    EVENTS = (Logged, NodeUp)

    def see(self, event: Logged | NodeUp) -> Iterator[Symptom]:
        if isinstance(event, NodeUp):
            self.examined += 1
            return
        for pattern in self.settings.forbid:
            if re.search(pattern, event.line):
                summary = f"{event.node} logged: {event.line}"
                yield Symptom(event.node, f"the log of {event.node}", f"logs {pattern}", summary)
