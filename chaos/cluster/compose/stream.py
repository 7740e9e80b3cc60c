"""A stream is the hijacked connection of an exec or an attach."""

import socket
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

STDOUT, STDERR = 1, 2
_HEADER = struct.Struct(">BxxxL")


class Stream:
    def __init__(self, hijacked: Any, *, tty: bool = False) -> None:
        self._response = hijacked._response
        self._socket = getattr(hijacked, "_sock", hijacked)
        # Output that came with the HTTP headers is already in this reader's buffer.
        self._reader = self._response.raw._fp.fp
        self._tty = tty

    def send(self, data: bytes, timeout: float | None = 10) -> None:
        """The timeout also holds for a thread that is reading."""
        self._socket.settimeout(timeout)
        self._socket.sendall(data)

    def end_input(self) -> None:
        self._shut(socket.SHUT_WR)

    def _shut(self, how: int) -> None:
        # A TLS socket's own `shutdown` drops TLS, so that later reads would give ciphertext.
        socket.socket.shutdown(self._socket, how)

    def frame(self, deadline: float | None = None) -> tuple[int, bytes] | None:
        """Returns the next piece of output and its channel, or None at the end."""
        left = None if deadline is None else deadline - time.monotonic()
        if left is not None and left <= 0:
            raise TimeoutError
        self._socket.settimeout(left)
        if len(header := self._reader.read(_HEADER.size)) < _HEADER.size:
            return None
        channel, size = _HEADER.unpack(header)
        return channel, self._reader.read(size)

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        """Yields all output up to the end, with the frames that arrive together joined."""
        self._socket.settimeout(None)
        pending = bytearray()
        while data := self._reader.read1(1 << 18):
            if self._tty:
                yield STDOUT, data
                continue
            pending += data
            for channel, frames in groupby(_take_frames(pending), key=lambda frame: frame[0]):
                yield channel, b"".join(payload for _, payload in frames)
        if pending:
            raise EOFError("it ended within a frame")

    def hang_up(self) -> None:
        """Ends the stream for a thread that is reading it."""
        with suppress(OSError):
            self._shut(socket.SHUT_RDWR)

    def close(self) -> None:
        self.hang_up()
        with suppress(OSError, ValueError):
            self._response.close()
            self._socket.close()


def _take_frames(pending: bytearray) -> Iterator[tuple[int, bytearray]]:
    while len(pending) >= _HEADER.size:
        channel, size = _HEADER.unpack_from(pending)
        if len(pending) < (end := _HEADER.size + size):
            return
        yield channel, pending[_HEADER.size : end]
        del pending[:end]
