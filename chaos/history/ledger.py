"""What really ran, folded from the ledger's entries."""

import msgspec

from chaos.history.events import Entry

SILENCE = 2.0
"""An execution that has not beaten for this long is taken to be over."""
_REMEMBERED = 10_000


class Execution(msgspec.Struct, gc=False):
    mark: str
    node: str
    start: float
    last: float
    started_at: float
    heard_at: float
    beats: bool = False
    ended: bool = False


class Ledger:
    def __init__(self) -> None:
        self.executions: dict[str, list[Execution]] = {}
        self.read_at = float("-inf")
        self.written = False

    def add(self, job: str, entry: Entry, now: float) -> None:
        self.written = True
        runs = self.executions.setdefault(job, [])
        run = next((each for each in runs if each.mark == entry.mark), None)
        if run is None:
            runs.append(run := Execution(entry.mark, entry.node, entry.at, entry.at, now, now))
        run.last, run.heard_at = max(run.last, entry.at), now
        run.beats |= entry.kind == "beat"
        run.ended |= entry.kind == "end"
        if len(self.executions) > _REMEMBERED:
            del self.executions[next(iter(self.executions))]

    def is_running(self, job: str) -> bool:
        return any(
            not run.ended and (not run.beats or self.read_at - run.heard_at < SILENCE)
            for run in self.executions.get(job, ())
        )

    def beats(self, job: str) -> bool:
        """Without heartbeats, a run that was killed looks like one that goes on."""
        return any(run.beats for run in self.executions.get(job, ()))

    def has_ended(self, job: str) -> bool:
        return any(run.ended for run in self.executions.get(job, ()))

    def release(self, job: str) -> None:
        """Forgets a finished job, unless a silent execution of it might still wake."""
        if all(run.ended for run in self.executions.get(job, ())):
            self.executions.pop(job, None)
