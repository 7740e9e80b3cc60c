"""What may explain a symptom, and so makes it a doubt instead of a finding."""

from typing import NamedTuple

from chaos.history.events import DoubtKind
from chaos.history.result import Doubt


class Excuse(NamedTuple):
    kind: DoubtKind
    text: str

    def doubt(
        self, what: str, at: float = 0.0, node: str | None = None, job: str | None = None
    ) -> Doubt:
        said = f"{self.text}, which may or may not explain this: {what}"
        return Doubt(self.kind, said, at, node, job=job)


OVERLOADED = Excuse("overload", "the machine was overloaded")
STARVED = Excuse("overload", "the machine was overloaded or stalled")
CLOCK_AHEAD = Excuse("fault", "a clock had been ahead")
SERVICE_FLAPPED = Excuse("fault", "a service kept exiting")


def service_was_down(service: str) -> Excuse:
    return Excuse("fault", f"the service {service} was down")
