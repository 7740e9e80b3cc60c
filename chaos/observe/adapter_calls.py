"""This module runs an adapter's function under a timeout, and says whose fault a failure is."""

import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

import msgspec

from chaos.cluster.base import NoAnswer
from chaos.observe.adapter import Refused, TurnedAway
from chaos.observe.answer import Answer, Unreadable
from chaos.observe.backoff import Backoff
from chaos.observe.blame import TURNED_AWAY, http_status, is_about_the_node, own_trouble

MOST_ABANDONED = 32
_NETWORK_MODULES = ("socket", "ssl", "http.client")


class AdapterCall:
    """Makes one call of an adapter, in a thread of its own."""

    def __init__(self, timeout: float, backoff: Backoff) -> None:
        self._timeout, self._backoff = timeout, backoff
        self._outcome: Future[bytes] = Future()
        self._requests: set[object] = set()
        self._last_request_ended = 0.0

    @property
    def running(self) -> bool:
        return not self._outcome.done()

    @property
    def asking(self) -> bool:
        return bool(self._requests)

    @contextmanager
    def asking_the_node(self) -> Iterator[None]:
        self._requests.add(request := object())
        try:
            yield
        finally:
            self._last_request_ended = time.monotonic()
            self._requests.discard(request)

    def run(self, function: Callable[[], Any]) -> Answer:
        """Calls the function, and returns its result in the form of any other answer."""
        began = time.monotonic()
        thread = threading.Thread(target=self._work, args=(function,), daemon=True)
        try:
            thread.start()
        except RuntimeError as lack:
            self._outcome.set_exception(Unreadable(f"the adapter cannot be run: {lack}"))
        while self.running:
            deadline = began + self._timeout + self._backoff.spent
            if time.monotonic() >= deadline:
                late = self._too_late(thread, deadline)
                if self.running:  # The call may have ended while we looked.
                    raise late
            thread.join(deadline - time.monotonic())
        error = self._outcome.exception()
        return Answer("ok", [self._outcome.result()]) if error is None else _failure(error)

    def _work(self, function: Callable[[], Any]) -> None:
        try:
            value = function()
            value = list(value) if hasattr(value, "__next__") else value
            self._outcome.set_result(
                value.encode() if isinstance(value, str) else msgspec.json.encode(value)
            )
        except BaseException as error:
            self._outcome.set_exception(error)

    def _too_late(self, thread: threading.Thread, deadline: float) -> Exception:
        # A request may have ended between the deadline and this look.
        if self.asking or self._last_request_ended >= deadline or _in_network_code(thread):
            return NoAnswer(f"no answer within {self._timeout:.3g}s")
        return Unreadable(
            f"the adapter took over {self._timeout:.3g}s, and was not waiting for the node"
        )


class AdapterCalls:
    """Limits the hung calls of one function on one node, since Python cannot end a thread."""

    def __init__(self) -> None:
        self._abandoned: list[AdapterCall] = []
        self._lock = threading.Lock()

    def run(self, call: AdapterCall, function: Callable[[], Any]) -> Answer:
        with self._lock:
            self._abandoned = [each for each in self._abandoned if each.running]
            if len(self._abandoned) >= MOST_ABANDONED:
                stuck = f"{len(self._abandoned)} earlier calls of the adapter have not returned"
                if any(each.asking for each in self._abandoned):
                    raise NoAnswer(f"{stuck}, and the node is being waited for")
                raise Unreadable(stuck)
        try:
            return call.run(function)
        finally:
            if call.running:
                with self._lock:
                    self._abandoned.append(call)


def _in_network_code(thread: threading.Thread) -> bool:
    """Tells whether the thread is in a network call, as with an adapter's own client."""
    frame = sys._current_frames().get(thread.ident or 0)
    return frame is not None and any(
        each.f_globals.get("__name__") in _NETWORK_MODULES
        for each, _ in traceback.walk_stack(frame)
    )


def _failure(error: BaseException) -> Answer:
    said, kind = [str(error).encode(errors="replace")], type(error).__name__
    if isinstance(error, Unreadable):
        raise error
    if isinstance(error, TurnedAway):
        return Answer("refused", said, turned_away=error.why)
    if isinstance(error, Refused):
        return Answer("refused", said, "refused")
    if trouble := own_trouble(error):
        raise Unreadable(trouble)
    if isinstance(error, OSError) and is_about_the_node(error):
        return Answer("failed", said, kind, turned_away=TURNED_AWAY.get(http_status(error), ""))
    raise Unreadable(f"the adapter raised {kind}: {error}")
