"""This module folds the ledger's entries into what really ran."""

import msgspec

from chaos.history.events import Entry
from chaos.history.nodes import NEVER

SILENCE = 2.0
"""An execution that has not beaten for this long is taken to be over."""
_REMEMBERED = 10_000


class Execution(msgspec.Struct, gc=False):
    mark: str
    node: str
    start: float
    last: float
    """`first` and `last` are in the ledger's own order. The other times are the run's."""
    started_at: float
    heard_at: float
    began_after: float
    """The last read that did not show the execution yet began at this time."""
    alive_after: float
    """The last read that did not show its latest sign of life began at this time."""
    beats: bool = False
    ended: bool = False


class Ledger:
    def __init__(self, *, shows_ends: bool) -> None:
        self.executions: dict[str, list[Execution]] = {}
        self.read_at = NEVER
        self.written = False
        self.shows_ends = shows_ends
        """A user's ledger may record starts alone."""

    def runs(self, job: str) -> list[Execution]:
        return self.executions.get(job, [])

    def add(self, job: str, entry: Entry, now: float) -> Execution:
        """Call this before `read_at` moves on to the read that brought the entry."""
        self.written = True
        self.shows_ends |= entry.kind == "end"
        runs = self.executions.setdefault(job, [])
        run = next((each for each in runs if each.mark == entry.mark), None)
        if run is None:
            before = self.read_at
            run = Execution(entry.mark, entry.node, entry.at, entry.at, now, now, before, before)
            runs.append(run)
        if entry.at > run.last:
            run.last, run.alive_after = entry.at, self.read_at
        run.heard_at = now
        run.beats |= entry.kind == "beat"
        run.ended |= entry.kind == "end"
        if len(self.executions) > _REMEMBERED:
            del self.executions[next(iter(self.executions))]
        return run

    def rename(self, job_id: str, key: str) -> list[Execution]:
        """Moves the runs that a ledger showed under a job's id before we had learned that id."""
        early = [] if job_id == key else self.executions.pop(job_id, [])
        if early:
            self.executions.setdefault(key, []).extend(early)
        return early

    def is_running(self, job: str) -> bool:
        # Without heartbeats, a run that was killed looks like one that goes on.
        return any(not run.ended and not run.beats for run in self.runs(job)) or bool(
            self.beating(job)
        )

    def beating(self, job: str) -> list[Execution]:
        return [
            run
            for run in self.runs(job)
            if run.beats and not run.ended and self.read_at - run.heard_at < SILENCE
        ]

    def release(self, job: str) -> None:
        """Forgets a finished job, unless a silent execution of it might still wake."""
        if all(run.ended for run in self.runs(job)):
            self.executions.pop(job, None)
