"""This module reads a container's output, from one start to the next exit."""

import threading
import time
from collections.abc import Callable
from functools import partial

from chaos.cluster.base import Listener
from chaos.cluster.compose.stream import STDERR, STDOUT, Stream
from chaos.cluster.lines import LineSplitter

_PATIENCE = 2
_LULL = 0.05
_TRICKLE = 4096
"""No more bytes than this in a lull means that the engine holds no backlog."""


class LogStream:
    def __init__(
        self, node: str, stream: Stream, listener: Listener, has_exited: Callable[[], bool]
    ) -> None:
        self._node, self._stream, self._listener = node, stream, listener
        self._has_exited = has_exited
        self._received = 0
        self._delivering = self._closing = False
        self._ended = threading.Event()
        self._reader = threading.Thread(target=self._follow, daemon=True)
        self._reader.start()

    def drain(self) -> None:
        """Waits for the last lines of a container that has exited."""
        self._ended.wait(_PATIENCE)

    def close(self) -> None:
        """Delivers what is on its way, unless that takes long."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            before = self._received
            if self._ended.wait(_LULL):
                break
            if self._received - before <= _TRICKLE and not self._delivering:
                break
        self._closing = True
        self._stream.hang_up()
        self._reader.join(_PATIENCE)

    def _follow(self) -> None:
        try:
            try:
                self._read()
            finally:
                self._stream.close()
                self._ended.set()
            if not self._closing and not self._has_exited():
                self._listener.doubted(f"the log of {self._node} ended while the node ran")
        except Exception as error:
            if not self._closing:
                self._listener.doubted(f"the log of {self._node} broke: {error!r}")

    def _read(self) -> None:
        emit = partial(self._listener.logged, self._node)
        splitters = {channel: LineSplitter(emit) for channel in (STDOUT, STDERR)}
        for channel, chunk in self._stream.chunks():
            self._delivering = True
            splitters.get(channel, splitters[STDERR]).feed(chunk)
            self._received += len(chunk)
            self._delivering = False
        for splitter in splitters.values():
            splitter.close()
