"""The scouts that are out, each in a process of its own."""

import queue
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

from chaos.history.result import Result
from chaos.hunt.probe import Probe
from chaos.hunt.scout import Ailing, Message, Round, ScoutReady
from chaos.hunt.strategy import Assignment
from chaos.hunt.survey import Report
from chaos.search.child import Subprocess
from chaos.search.trial import Trial, without_verdict


@dataclass(eq=False)
class Scout:
    number: int
    child: Subprocess
    ready: ScoutReady | None = None
    order: Assignment | None = None
    """The round that it is playing."""
    unsettled: list[Probe] = field(default_factory=list)
    """Its probes since its last settle."""
    is_warm: bool = False
    """Its last round ended with no settle."""
    is_ailing: bool = False
    is_leaving: bool = False
    was_stopped: bool = False

    @property
    def is_idle(self) -> bool:
        return bool(self.ready) and not (self.order or self.is_leaving)

    def play(self, order: Assignment) -> None:
        self.order = order
        self.child.send(Round(order.steps, order.is_brief))

    def dismiss(self) -> None:
        """It ends its run in good order, after the round that it is playing."""
        if not self.is_leaving:
            self.is_leaving = True
            self.child.send(None)


class Party:
    def __init__(self) -> None:
        self.scouts: list[Scout] = []
        self.sent_out = 0
        self._news: queue.SimpleQueue[tuple[Scout, Message]] = queue.SimpleQueue()

    def send_out(self, trial: Trial) -> None:
        self.sent_out += 1
        self.scouts.append(scout := Scout(self.sent_out, Subprocess("chaos.hunt.worker")))
        threading.Thread(target=self._attend, args=(scout, trial), daemon=True).start()

    def _attend(self, scout: Scout, trial: Trial) -> None:
        scout.child.send(trial)
        result = None
        for message in scout.child.answers():
            if isinstance(result := message, Result):
                break
            self._news.put((scout, message))
        died = f"the run's process ended with status {scout.child.wait()} and no result"
        self._news.put(
            (scout, result if isinstance(result, Result) else without_verdict(trial, died))
        )

    def news(self, timeout: float) -> Iterator[tuple[Scout, Message]]:
        """A scout's `order` is cleared once its report has been taken."""
        try:
            scout, message = self._news.get(timeout=timeout)
        except queue.Empty:
            return
        yield scout, message
        match message:
            case ScoutReady():
                scout.ready = message
            case Ailing():
                scout.is_ailing = True
            case Report():
                scout.order, scout.is_ailing = None, False
                scout.is_warm = not message.has_settled
                scout.is_leaving |= message.is_last
            case Result():
                self.scouts.remove(scout)

    def stop(self) -> None:
        for scout in self.scouts:
            scout.is_leaving = scout.was_stopped = True
            scout.child.stop()
