"""Requests take turns, so that the nth answer is the one to the server's nth request."""

import threading
from collections import deque

from chaos.cluster.base import Hold

_PATIENCE = 0.1
"""A request that blocks, or whose answer has no name, has its turn for so many true seconds."""


class Turns:
    """Without turns, the answers to two clients could reach us in the other order."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: deque[Hold] = deque()
        self._current: Hold | None = None

    def admit(self, request: Hold) -> None:
        with self._lock:
            self._waiting.append(request)
        self._pass_on(None)

    def note_answer(self) -> None:
        self._pass_on(self._current)

    def _pass_on(self, done: Hold | None) -> None:
        with self._lock:
            if self._current is not done:
                return
            request = self._current = self._waiting.popleft() if self._waiting else None
        if request:
            request.let_go()
            timer = threading.Timer(_PATIENCE, self._pass_on, [request])
            timer.daemon = True
            timer.start()
