"""A consumer does work in order, in its own thread, so that whoever hands it over never waits."""

from collections import deque
from collections.abc import Callable

from chaos.clock import Clock


class Consumer:
    def __init__(self, clock: Clock, on_error: Callable[[Exception], None]) -> None:
        self._clock, self._on_error = clock, on_error
        self._queue: deque[Callable[[], object]] = deque()
        self._news = clock.flag()
        self._closed = False
        clock.start(self._loop)

    @property
    def backlog(self) -> int:
        return len(self._queue)

    def put(self, work: Callable[[], object]) -> None:
        self._queue.append(work)
        self._news.set()

    def drain(self, timeout: float | None = None) -> bool:
        """Tells whether all that was handed over before now got done in time."""
        done = self._clock.flag()
        self.put(done.set)
        return self._closed or done.wait(timeout)

    def close(self) -> None:
        """What is still waiting is dropped."""
        self._closed = True
        self._news.set()

    def _loop(self) -> None:
        while not self._closed:
            self._news.wait()
            self._news.clear()
            while self._queue and not self._closed:
                try:
                    self._queue.popleft()()
                except Exception as error:
                    self._on_error(error)
