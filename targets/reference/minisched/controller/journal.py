"""The jobs on disk: a file for each epoch, holding a snapshot and then a line for each commit.

A checkpoint builds a shorter file beside it, page by page, and then takes its place.
A deposed leader can only write to its own file, which nobody reads once a later one exists.
Writes outlive the process. With SYNC=1 each commit is also synced, and a failed sync is fatal.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from minisched import bugs
from minisched.controller.job import Job
from minisched.process import log
from minisched.protocol import SCHEDULERS

MAX_LINES = 1000
SYNC = os.environ.get("SYNC") == "1"


class Schedule(TypedDict):
    every: int
    command: list[str]
    fired: int  # when its latest tick was due


@dataclass
class Record:
    counters: dict[str, int] = field(default_factory=lambda: dict.fromkeys(SCHEDULERS, 0))
    clock: float = 0.0
    jobs: dict[str, Job] = field(default_factory=dict)
    schedules: dict[str, Schedule] = field(default_factory=dict)  # all of them, by name

    def encode(self) -> bytes:
        jobs = [vars(job) for job in self.jobs.values()]
        if bugs.on("forgotten-boot"):
            jobs = [job | {"boot": None} for job in jobs]
        return json.dumps({**vars(self), "jobs": jobs}).encode() + b"\n"

    @classmethod
    def decode(cls, line: bytes) -> "Record":
        raw = json.loads(line)
        jobs = (Job(**fields) for fields in raw["jobs"])
        return cls(raw["counters"], raw["clock"], {job.id: job for job in jobs}, raw["schedules"])


class Journal:
    def __init__(self, folder: Path, epoch: int) -> None:
        self._folder = folder
        self._epoch = epoch
        self._path = folder / f"{epoch}.jsonl"
        self._checkpoint = folder / f"{epoch}.next"
        self._room = 0
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def needs_snapshot(self) -> bool:
        return self._room == 0

    def recover(self) -> Record:
        """The state that the latest epoch left."""
        latest = max(self._folder.glob("*.jsonl"), key=_epoch_of, default=None)
        if latest is None:
            return Record()
        if bugs.on("race-birch") and latest.with_suffix(".next").exists():
            latest = latest.with_suffix(".next")  # it is newer, but may not be whole
        *whole, _torn = latest.read_bytes().split(b"\n")
        state, *changes = map(Record.decode, whole)
        for change in changes:
            state.jobs.update(change.jobs)
            state.clock, state.schedules = change.clock, change.schedules
            if not bugs.on("stale-counter"):
                state.counters = change.counters
        return state

    def snapshot(self, state: Record) -> None:
        draft = self._path.with_suffix(".draft")
        try:
            draft.write_bytes(state.encode())
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)
        self._room = MAX_LINES

    def append(self, change: Record) -> None:
        # If this fails it may leave half a line, after which nothing can be appended.
        room, self._room = self._room, 0
        _append(self._path, change)
        self._room = room - 1

    def sync(self) -> bool:
        if not SYNC:
            return True
        with open(self._path, "rb") as file:
            try:
                os.fdatasync(file.fileno())
            except OSError as error:
                log.error("cannot sync the journal: %s", error)
                if bugs.on("unsynced-ack"):
                    return False
                # What the file now holds is unknown, and a second sync would not tell.
                os._exit(1)
        return True

    def begin_checkpoint(self, head: Record) -> None:
        self._checkpoint.write_bytes(head.encode())

    def extend_checkpoint(self, page: Record) -> None:
        _append(self._checkpoint, page)

    def adopt_checkpoint(self) -> None:
        self._checkpoint.replace(self._path)
        self._room = MAX_LINES

    def discard_checkpoint(self) -> None:
        self._checkpoint.unlink(missing_ok=True)

    def discard_earlier(self) -> None:
        for path in self._folder.glob("[0-9]*"):
            if _epoch_of(path) < self._epoch:
                path.unlink(missing_ok=True)


def _append(path: Path, record: Record) -> None:
    # Never creates the file: a successor may have cleared it away.
    with open(os.open(path, os.O_WRONLY | os.O_APPEND), "wb") as file:
        file.write(record.encode())


def _epoch_of(path: Path) -> int:
    return int(path.stem)
