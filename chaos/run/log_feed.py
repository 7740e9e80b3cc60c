"""This module waits for a log line, with little delay between the line and the next step."""

import threading
from collections import deque
from collections.abc import Collection

from chaos.clock import Clock
from chaos.spec.patterns import Regex

_BACKLOG = 50_000
_Batch = tuple[float, str, list[str]]


class LogFeed:
    """Whoever waits does the searching, so that no pattern ever holds a node's output up."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._recent: deque[_Batch] = deque()
        self._recent_lines = 0
        self._inboxes: list[_Inbox] = []
        self._aborted = False
        self.remembers = True
        """This is off for a plan that waits for no line."""

    def add(self, at: float, node: str, lines: list[str]) -> None:
        with self._lock:
            for inbox in self._inboxes:
                inbox.put((at, node, lines))
            if self.remembers:
                self._recent.append((at, node, lines))
                self._recent_lines += len(lines)
                while self._recent_lines - len(self._recent[0][2]) >= _BACKLOG:
                    self._recent_lines -= len(self._recent.popleft()[2])

    def wait(
        self, pattern: Regex, nodes: Collection[str], since: float, timeout: float, nth: int = 1
    ) -> str | None:
        """Returns the node that logged the nth matching line. Raises PatternTooSlow."""
        inbox, deadline = _Inbox(self._clock, nodes), self._clock.now() + timeout
        with self._lock:
            for batch in self._recent:
                if batch[0] >= since:
                    inbox.put(batch)
            self._inboxes.append(inbox)
        try:
            while not self._aborted:
                inbox.news.clear()
                for _ in range(len(inbox.batches)):
                    _, node, lines = inbox.batches.popleft()
                    for _ in filter(pattern.search, lines):
                        if not (nth := nth - 1):
                            return node
                if (left := deadline - self._clock.now()) <= 0 or self._aborted:
                    break
                inbox.news.wait(left)
            return None
        finally:
            with self._lock:
                self._inboxes.remove(inbox)

    def abort(self) -> None:
        with self._lock:
            self._aborted = True
            for inbox in self._inboxes:
                inbox.news.set()


class _Inbox:
    def __init__(self, clock: Clock, nodes: Collection[str]) -> None:
        self._nodes = nodes
        self.batches: deque[_Batch] = deque(maxlen=_BACKLOG)
        self.news = clock.flag()

    def put(self, batch: _Batch) -> None:
        if batch[1] in self._nodes:
            self.batches.append(batch)
            self.news.set()
