"""Waiting for a log line, with as little as possible between the line and the next step."""

import re
import threading
from collections import deque
from collections.abc import Collection
from typing import NamedTuple

_BACKLOG = 50_000
_LONGEST = 4000


class _Trigger(NamedTuple):
    pattern: re.Pattern[str]
    nodes: Collection[str]
    fired: threading.Event

    def see(self, node: str, line: str) -> None:
        if node in self.nodes and self.pattern.search(line):
            self.fired.set()


class LogFeed:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: deque[tuple[float, str, str]] = deque(maxlen=_BACKLOG)
        self._triggers: list[_Trigger] = []
        self._aborted = False
        self.remembers = True
        """Off for a plan that waits for no line."""

    def add(self, at: float, node: str, line: str) -> None:
        with self._lock:
            for trigger in self._triggers:
                trigger.see(node, line)
            if self.remembers:
                self._recent.append((at, node, line[:_LONGEST]))

    def wait(self, pattern: str, nodes: Collection[str], since: float, timeout: float) -> bool:
        trigger = _Trigger(re.compile(pattern), nodes, threading.Event())
        with self._lock:
            if self._aborted:
                return False
            for at, node, line in reversed(self._recent):
                if at < since:
                    break
                trigger.see(node, line)
            self._triggers.append(trigger)
        fired = trigger.fired.wait(timeout)
        with self._lock:
            self._triggers.remove(trigger)
        return fired and not self._aborted

    def abort(self) -> None:
        with self._lock:
            self._aborted = True
            for trigger in self._triggers:
                trigger.fired.set()
