"""Runs go side by side, each in a process of its own so that none can delay another's faults."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from chaos.clock import REAL, Clock
from chaos.history.result import Result
from chaos.search.child import Subprocess
from chaos.search.trial import Trial, without_verdict
from chaos.spec.problems import BadInput

Outcome = Result | BadInput
WHOLE_RUN = "chaos.search.worker"


class Child(Protocol):
    def send(self, thing: object) -> None: ...
    def answers(self) -> Iterator[Any]: ...
    def stop(self) -> None: ...
    def wait(self) -> int: ...


@dataclass(eq=False)
class ClusterWorker:
    """A worker is the process that makes one run."""

    trial: Trial
    child: Child
    began: float
    was_stopped: bool = False

    def stop(self) -> None:
        """Ends the run at once. The worker still cleans up, and sends an outcome."""
        self.was_stopped = True
        self.child.stop()


class Clusters:
    def __init__(self, clock: Clock = REAL, spawn: Callable[[str], Child] = Subprocess) -> None:
        self.clock, self._spawn = clock, spawn
        self.workers: list[ClusterWorker] = []
        self._inbox: deque[tuple[ClusterWorker, Any]] = deque()
        self._news = clock.flag()

    def start(self, trial: Trial, program: str = WHOLE_RUN) -> ClusterWorker:
        self.workers.append(worker := ClusterWorker(trial, self._spawn(program), self.clock.now()))
        self.clock.start(partial(self._listen, worker))
        return worker

    def _listen(self, worker: ClusterWorker) -> None:
        worker.child.send(worker.trial)
        outcome = None
        for message in worker.child.answers():
            if isinstance(message, Outcome):
                outcome = message
                break
            self._put(worker, message)
        died = f"the run's process ended with status {worker.child.wait()} and no result"
        self._put(worker, outcome or without_verdict(worker.trial, died))

    def _put(self, worker: ClusterWorker, message: Any) -> None:
        self._inbox.append((worker, message))
        self._news.set()

    def events(self, timeout: float) -> Iterator[tuple[ClusterWorker, Any]]:
        """Yields what the workers have sent. Each sends its outcome last, and is then gone."""
        if not self._inbox:
            self._news.wait(timeout)
        self._news.clear()
        while self._inbox:
            worker, message = self._inbox.popleft()
            if isinstance(message, Outcome):
                self.workers.remove(worker)
            yield worker, message

    def stop(self) -> list[tuple[ClusterWorker, Any]]:
        """Ends every run, and waits until each has cleaned up. Returns what they sent meanwhile."""
        for worker in self.workers:
            worker.stop()
        events: list[tuple[ClusterWorker, Any]] = []
        while self.workers:
            events += self.events(1)
        return events
