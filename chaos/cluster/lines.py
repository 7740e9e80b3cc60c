"""A stream of bytes cut into log lines."""

from collections.abc import Callable

LONGEST = 64 * 1024


class LineSplitter:
    def __init__(self, emit: Callable[[str], None]) -> None:
        self._emit = emit
        self._rest = b""

    def feed(self, chunk: bytes) -> None:
        *lines, rest = (self._rest + chunk).split(b"\n")
        self._rest = rest[:LONGEST]
        for line in lines:
            self._emit(line[:LONGEST].rstrip(b"\r").decode("utf-8", "backslashreplace"))

    def close(self) -> None:
        if self._rest:
            self.feed(b"\n")
