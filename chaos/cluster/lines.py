"""This module cuts a stream of bytes into log lines."""

import codecs
from collections.abc import Callable

LONGEST = 64 * 1024
OVERLAP = 1024


class LineSplitter:
    """A long line goes on in pieces that overlap, so that a match across a cut is not lost."""

    def __init__(self, emit: Callable[[list[str]], None]) -> None:
        self._emit = emit
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._rest = ""

    def feed(self, chunk: bytes) -> None:
        text = self._rest + self._decoder.decode(chunk)
        *lines, rest = text.split("\n")
        if "\r" in text:
            lines = [line.rstrip("\r") for line in lines]
        if max(map(len, lines), default=0) > LONGEST:
            lines = [piece for line in lines for piece in _pieces(line)]
        *whole_pieces, self._rest = _pieces(rest)
        if lines := lines + whole_pieces:
            self._emit(lines)

    def close(self) -> None:
        undecoded, _ = self._decoder.getstate()
        if self._rest or undecoded:
            self.feed(b"\n")


def _pieces(line: str) -> list[str]:
    starts = range(0, max(len(line) - OVERLAP, 1), LONGEST - OVERLAP)
    return [line[start : start + LONGEST] for start in starts]
