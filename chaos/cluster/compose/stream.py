"""The hijacked connection of an exec or an attach."""

import socket
import struct
import time
from contextlib import suppress
from typing import Any

STDOUT, STDERR = 1, 2


class Stream:
    def __init__(self, hijacked: Any, *, tty: bool = False) -> None:
        self._response = hijacked._response
        self._socket = getattr(hijacked, "_sock", hijacked)
        # Output that came with the HTTP headers is already in this reader's buffer.
        self._reader = self._response.raw._fp.fp
        self._tty = tty

    def send(self, data: bytes) -> None:
        self._socket.settimeout(10)
        self._socket.sendall(data)

    def end_input(self) -> None:
        self._socket.shutdown(socket.SHUT_WR)

    def frame(self, deadline: float | None = None) -> tuple[int, bytes] | None:
        """The next piece of output and its channel, or None at the end."""
        left = None if deadline is None else deadline - time.monotonic()
        if left is not None and left <= 0:
            raise TimeoutError
        self._socket.settimeout(left)
        if self._tty:
            data = self._reader.read1(1 << 16)
            return (STDOUT, data) if data else None
        if len(header := self._reader.read(8)) < 8:
            return None
        channel, size = struct.unpack(">BxxxL", header)
        return channel, self._reader.read(size)

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with suppress(OSError, ValueError):
            self._response.close()
            self._socket.close()
