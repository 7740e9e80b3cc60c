"""Runs side by side, each in a process of its own so that none can delay another's faults."""

import queue
import threading

from chaos.history.result import Result
from chaos.search.child import Subprocess
from chaos.search.trial import Trial, without_verdict
from chaos.spec.problems import BadInput

Outcome = Result | BadInput


class Pool:
    def __init__(self, size: int) -> None:
        self.size = size
        self._running: dict[Subprocess, Trial] = {}
        self._done: queue.SimpleQueue[tuple[Subprocess, Outcome]] = queue.SimpleQueue()

    def __len__(self) -> int:
        return len(self._running)

    @property
    def has_room(self) -> bool:
        return len(self._running) < self.size

    def start(self, trial: Trial) -> None:
        child = Subprocess("chaos.search.worker")
        self._running[child] = trial
        threading.Thread(target=self._attend, args=(child, trial), daemon=True).start()

    def _attend(self, child: Subprocess, trial: Trial) -> None:
        child.send(trial)
        outcome = next(child.answers(), None)
        died = f"the run's process ended with status {child.wait()} and no result"
        self._done.put((child, outcome or without_verdict(trial, died)))

    def collect(self, timeout: float) -> tuple[Trial, Outcome] | None:
        try:
            child, outcome = self._done.get(timeout=timeout)
        except queue.Empty:
            return None
        return self._running.pop(child), outcome

    def stop(self) -> list[tuple[Trial, Outcome]]:
        """Asks every run to end, and waits until each has cleaned up."""
        for child in self._running:
            child.stop()
        ended = []
        while self._running:
            if done := self.collect(1):
                ended.append(done)
        return ended
