"""A child is a process of ours that exchanges objects with us, and stops when its input ends."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, NoReturn

from chaos.run.interruption import Interruption, catching_signals, keep_time_well
from chaos.search.exiting import exit_despite_threads
from chaos.search.streams import make_lossy

_GARBLED = (OSError, ValueError, EOFError, pickle.UnpicklingError)


class Subprocess:
    def __init__(self, module: str) -> None:
        self._process = subprocess.Popen(
            # -P, because the user's folder may well hold something named chaos.
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )

    def send(self, thing: object) -> None:
        """Sends the thing. If the child has died, `answers` ends."""
        assert self._process.stdin
        with suppress(OSError, ValueError):
            pickle.dump(thing, self._process.stdin)
            self._process.stdin.flush()

    def answers(self) -> Iterator[Any]:
        assert self._process.stdout
        return _received(self._process.stdout)

    def stop(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def wait(self) -> int:
        assert self._process.stdout
        self.stop()
        self._process.stdout.close()
        return self._process.wait()


class Parent:
    """The child uses this end of the connection."""

    def __init__(self, caught: Interruption) -> None:
        self.caught = caught
        # An adapter may print, and must not garble the answers.
        self._answers = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._sending = threading.Lock()
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        # Not sys.stdin, whose lock a reading thread would hold against Python's exit.
        for thing in _received(os.fdopen(os.dup(0), "rb")):
            self._inbox.put(thing)
        self.caught.number = self.caught.number or signal.SIGTERM

    def receive(self, give_up: Callable[[], bool] = lambda: False) -> Any:
        """Returns None once it is time to stop."""
        while not (self.caught.number or give_up()):
            with suppress(queue.Empty):
                return self._inbox.get(timeout=0.1)
        return None

    def send(self, thing: object) -> None:
        with suppress(BrokenPipeError), self._sending:
            pickle.dump(thing, self._answers)
            self._answers.flush()


def serve(work: Callable[[Parent], None]) -> NoReturn:
    try:
        keep_time_well()
        with catching_signals() as caught:
            parent = Parent(caught)
            make_lossy("stdout")
            make_lossy("stderr")
            work(parent)
    except Exception:
        traceback.print_exc()
        exit_despite_threads(1)
    exit_despite_threads(0)


def _received(stream: IO[bytes]) -> Iterator[Any]:
    with suppress(*_GARBLED):
        while True:
            yield pickle.load(stream)
