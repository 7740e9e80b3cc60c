"""Time and threads. A run takes both from a clock, so that a test can make them up."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")


class Flag(Protocol):
    """As threading.Event."""

    def set(self) -> None: ...
    def clear(self) -> None: ...
    def is_set(self) -> bool: ...
    def wait(self, timeout: float | None = None) -> bool: ...


class Clock:
    def now(self) -> float:
        return time.monotonic()

    def flag(self) -> Flag:
        return threading.Event()

    def lock(self) -> AbstractContextManager[Any]:
        """For a lock that is held across a wait."""
        return threading.Lock()

    def start(self, work: Callable[[], object]) -> None:
        """In a thread that does not keep the process alive."""
        threading.Thread(target=work, daemon=True).start()

    def side_by_side(self, work: Callable[[_T], _R], items: Iterable[_T]) -> list[_R]:
        """Waits for all, and then raises the first one's error if there is any."""
        items = list(items)
        if len(items) == 1:
            return [work(items[0])]
        tasks = [Task(self, partial(work, item)) for item in items]
        for task in tasks:
            task.done.wait()
        return [task.result() for task in tasks]


class Task(Generic[_R]):
    """Work in a thread of its own."""

    def __init__(self, clock: Clock, work: Callable[[], _R]) -> None:
        self.done = clock.flag()
        self._outcome: Future[_R] = Future()
        clock.start(partial(self._attempt, work))

    def _attempt(self, work: Callable[[], _R]) -> None:
        try:
            self._outcome.set_result(work())
        except BaseException as error:
            self._outcome.set_exception(error)
        self.done.set()

    def result(self) -> _R:
        self.done.wait()
        return self._outcome.result()


REAL = Clock()
