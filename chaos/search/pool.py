"""Runs side by side, each in a process of its own so that none can delay another's faults."""

import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress

from chaos.history.result import Result
from chaos.search.trial import Trial, without_verdict
from chaos.spec.problems import BadInput

Outcome = Result | BadInput


class Pool:
    def __init__(self, size: int) -> None:
        self.size = size
        self._running: dict[subprocess.Popen[bytes], Trial] = {}
        self._done: queue.SimpleQueue[tuple[subprocess.Popen[bytes], Outcome]] = queue.SimpleQueue()

    def __len__(self) -> int:
        return len(self._running)

    @property
    def has_room(self) -> bool:
        return len(self._running) < self.size

    def start(self, trial: Trial) -> None:
        process = subprocess.Popen(
            # -P, because the user's folder may well hold something named chaos.
            [sys.executable, "-P", "-m", "chaos.search.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._running[process] = trial
        threading.Thread(target=self._attend, args=(process, trial), daemon=True).start()

    def _attend(self, process: subprocess.Popen[bytes], trial: Trial) -> None:
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump(trial, process.stdin)
            process.stdin.flush()
            outcome = pickle.load(process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            outcome = None
        _close(process)
        process.stdout.close()
        died = f"the run's process ended with status {process.wait()} and no result"
        self._done.put((process, outcome or without_verdict(trial, died)))

    def collect(self, timeout: float) -> tuple[Trial, Outcome] | None:
        try:
            process, outcome = self._done.get(timeout=timeout)
        except queue.Empty:
            return None
        return self._running.pop(process), outcome

    def stop(self) -> list[tuple[Trial, Outcome]]:
        """Asks every run to end, and waits until each has cleaned up."""
        for process in self._running:
            _close(process)
        ended = []
        while self._running:
            if done := self.collect(1):
                ended.append(done)
        return ended


def _close(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if process.stdin:
            process.stdin.close()
