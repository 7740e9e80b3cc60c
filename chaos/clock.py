"""A run takes its time and its threads from a clock, so that they can be fast or made up."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")
_COMPUTING = 1.0


class Flag(Protocol):
    """A flag works like threading.Event."""

    def set(self) -> None: ...
    def clear(self) -> None: ...
    def is_set(self) -> bool: ...
    def wait(self, timeout: float | None = None) -> bool: ...


class Clock:
    speed = 1
    """So many of the clock's seconds pass in a true one."""
    anchor = 0.0
    """The clock agrees with the true one at this time of day."""

    @property
    def true(self) -> "Clock":
        """Returns the clock that times the engine and the machine, which get no faster."""
        return self

    def at_speed(self, speed: int) -> "Clock":
        return self if speed == 1 else _FastClock(self, speed)

    def now(self) -> float:
        return time.monotonic()

    def time_of_day(self) -> float:
        return self.anchor + (time.time() - self.anchor) * self.speed

    def true_timeout(self, seconds: float) -> float:
        """Computing gets no faster, so the first part of a call's time is not shortened."""
        return min(seconds, _COMPUTING) + max(seconds - _COMPUTING, 0) / self.speed

    def flag(self) -> Flag:
        return threading.Event()

    def lock(self) -> AbstractContextManager[Any]:
        """Returns a lock that may be held across a wait."""
        return threading.Lock()

    def start(self, work: Callable[[], object]) -> None:
        """Does the work in a thread that does not keep the process alive."""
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


class _FastClock(Clock):
    def __init__(self, true: Clock, speed: int) -> None:
        self._true, self.speed, self.anchor = true, speed, time.time()

    @property
    def true(self) -> Clock:
        return self._true

    def now(self) -> float:
        return self._true.now() * self.speed

    def flag(self) -> Flag:
        return _FastFlag(self._true.flag(), self.speed)

    def lock(self) -> AbstractContextManager[Any]:
        return self._true.lock()

    def start(self, work: Callable[[], object]) -> None:
        self._true.start(work)


class _FastFlag:
    def __init__(self, flag: Flag, speed: int) -> None:
        self.set, self.clear, self.is_set = flag.set, flag.clear, flag.is_set
        self._wait, self._speed = flag.wait, speed

    def wait(self, timeout: float | None = None) -> bool:
        return self._wait(timeout and timeout / self._speed)


class Task(Generic[_R]):
    """A task is work in a thread of its own."""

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
