"""This module stores the nodes' logs, each line stamped with the run's clock."""

import gzip
import shutil
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SEGMENT = 8 << 20
KEPT_SEGMENTS = 4


class LogLine(NamedTuple):
    t: float
    node: str
    text: str


class NodeLog:
    """Writes `NODE.log`, and moves older segments to `NODE.log.1.gz` and up.

    The oldest segments are deleted, except for those that were pinned near a finding.
    """

    def __init__(self, folder: Path, node: str) -> None:
        self._path = folder / f"{node}.log"
        self._file = self._path.open("wb")
        self._segment = 1
        self._pinned: set[int] = set()

    def write(self, t: float, lines: str) -> None:
        stamp = f"{t:9.3f} "
        stamped = stamp + lines.replace("\n", f"\n{stamp}") + "\n"
        self._file.write(stamped.encode(errors="backslashreplace"))
        if self._file.tell() > SEGMENT:
            self._rotate()

    def pin(self) -> None:
        self._pinned |= {self._segment - 1, self._segment}

    def _rotate(self) -> None:
        self._file.close()
        with self._path.open("rb") as plain, gzip.open(self._older(self._segment), "wb", 1) as old:
            shutil.copyfileobj(plain, old)
        if (expired := self._segment - KEPT_SEGMENTS) not in self._pinned:
            self._older(expired).unlink(missing_ok=True)
        self._segment += 1
        self._file = self._path.open("wb")

    def _older(self, segment: int) -> Path:
        return self._path.with_name(f"{self._path.name}.{segment}.gz")

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def is_whole(folder: Path, node: str) -> bool:
    """Tells whether the log is there, with no segment dropped."""
    numbers = [path.suffixes[-2][1:] for path in folder.glob(f"{node}.log.*.gz")]
    complete = {str(number) for number in range(1, len(numbers) + 1)}
    return (folder / f"{node}.log").exists() and set(numbers) == complete


def read_log(folder: Path, node: str) -> Iterator[LogLine]:
    older = sorted(folder.glob(f"{node}.log.*.gz"), key=lambda path: (len(path.name), path.name))
    for path in [*older, folder / f"{node}.log"]:
        opener = gzip.open if path.suffix == ".gz" else open
        with suppress(OSError, EOFError, zlib.error), opener(path, "rb") as file:
            for line in file:
                stamp, _, text = line.decode(errors="replace").strip(" \n").partition(" ")
                with suppress(ValueError):
                    yield LogLine(float(stamp), node, text)
