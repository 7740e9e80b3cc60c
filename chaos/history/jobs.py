"""Every node's view of every job, joined, with a compact record of finished ones."""

from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from chaos.history.events import FINAL, Answered, Asked, CallOutcome, Row, is_token

HORIZON = 100_000
"""How many finished jobs are remembered."""
_TRAIL = 24


class Ticket(msgspec.Struct, gc=False):
    """What we know of a job from having submitted it."""

    asked_at: float
    runtime: float | None
    fails: bool = False
    probe: bool = False
    alias: str | None = None
    outcome: CallOutcome | None = None
    answered_at: float = float("inf")
    cancel_asked: bool = False
    hold_asked: bool = False
    release_asked: bool = False
    written_off: bool = False
    """It was once rightly absent, and only a slow node's view has brought it back."""
    ran: bool = False
    """It was once shown to have run to its end, and the ledger has forgotten it since."""


class Job(msgspec.Struct, gc=False):
    key: str
    id: str | None = None
    ticket: Ticket | None = None
    owner: str | None = None
    views: dict[str, Row] = {}
    truth: Row | None = None
    """The authority's row, as last read."""
    last_truth: Row | None = None
    """The same, kept when the authority no longer lists the job."""
    since: float = 0.0
    """When the authority was first seen to show this state of this attempt."""
    trail: list[tuple[float, str, str]] = []
    reported: bool = False

    @property
    def subject(self) -> str:
        return f"job {self.id or self.key}"

    @property
    def title(self) -> str:
        name = (self.ticket and self.ticket.alias) or (self.id and is_token(self.key) and self.key)
        return f"{self.subject} ({name})" if name else self.subject

    @property
    def state(self) -> str:
        return self.truth.state if self.truth else "absent"

    @property
    def seen_final(self) -> bool:
        return self.last_truth is not None and self.last_truth.state in FINAL

    def note(self, at: float, who: str, what: str) -> None:
        self.trail.append((at, who, what))
        del self.trail[:-_TRAIL]


class Transition(NamedTuple):
    job: Job
    before: Row | None
    after: Row | None


class _Finished(msgspec.Struct, gc=False):
    id: str | None
    state: str | None
    attempt: str | None
    retries: int | None
    rows: int
    runtime: float | None
    outcome: CallOutcome | None
    """How our submit ended, if the job is ours."""
    owner: str | None


def other_attempt(one: Row, other: Row) -> bool:
    """Whether two nodes' rows are known to be of different attempts."""
    pairs = [(one.attempt, other.attempt), (one.retries, other.retries)]
    return any(None not in pair and pair[0] != pair[1] for pair in pairs)


def same_attempt(one: Row, other: Row) -> bool:
    return (one.attempt, one.retries, one.rows) == (other.attempt, other.retries, other.rows)


class JobTable:
    def __init__(self) -> None:
        self.live: dict[str, Job] = {}
        self.ours: dict[str, Job] = {}
        self._finished: OrderedDict[str, _Finished] = OrderedDict()
        self._key_of_id: dict[str, str] = {}

    def key_of(self, id_or_key: str) -> str:
        return self._key_of_id.get(id_or_key, id_or_key)

    def is_retired(self, key: str) -> bool:
        return key in self._finished

    def last_row(self, key: str) -> Row | None:
        if job := self.live.get(key):
            return job.last_truth
        past = self._finished.get(key)
        if past is None or past.id is None or past.state is None:
            return None
        return Row(past.id, past.state, attempt=past.attempt, retries=past.retries, rows=past.rows)

    def get(self, key: str) -> Job:
        if job := self.live.get(key):
            return job
        row = self.last_row(key)
        job = self.live[key] = Job(key, truth=row, last_truth=row)
        if past := self._finished.pop(key, None):
            job.id, job.owner = past.id, past.owner
            if past.outcome:
                job.ticket = Ticket(0, past.runtime, outcome=past.outcome, answered_at=0)
                job.ticket.written_off = row is None
                job.ticket.ran = past.state in ("succeeded", "failed")
                self.ours[key] = job
        return job

    def submitted(self, asked: Asked, key: str) -> Job:
        job = self.ours[key] = self.get(key)
        job.ticket = Ticket(asked.t, asked.runtime, asked.fails, asked.probe, asked.alias)
        return job

    def acknowledged(self, job: Job, answer: Answered) -> None:
        if job.ticket:
            job.ticket.outcome, job.ticket.answered_at = answer.outcome, answer.t
        if answer.job_id is not None:
            self.identify(job, answer.job_id)

    def identify(self, job: Job, job_id: str) -> None:
        job.id = job_id
        if job.key == job_id or self._key_of_id.get(job_id) == job.key:
            return
        self._key_of_id[job_id] = job.key
        # A view with no names may have listed the job before we learned its id.
        if job_id in self.live or job_id in self._finished:
            twin = self.get(job_id)
            del self.live[job_id]
            job.views = twin.views | job.views
            job.trail = sorted(job.trail + twin.trail)
            if job.last_truth is None:
                job.truth, job.last_truth, job.since = twin.truth, twin.last_truth, twin.since

    def show(self, node: str, rows: Iterable[Row], gone: Iterable[str], now: float) -> list[Job]:
        """Applies the changes in one node's view, and returns the jobs that they touch."""
        changed = []
        for key in gone:
            if (job := self.live.get(self.key_of(key))) and job.views.pop(node, None):
                job.note(now, node, "not listed")
                changed.append(job)
        for row in rows:
            job = self.get(self.key_of(row.key))
            before, job.views[node] = job.views.get(node), row
            if before is None or before.state != row.state or not same_attempt(before, row):
                job.note(now, node, row.shown + (f" on {row.node}" if row.node else ""))
            if job.id is None:
                self.identify(job, row.id)
            changed.append(job)
        return changed

    def retire(self, job: Job) -> None:
        del self.live[job.key]
        self.ours.pop(job.key, None)
        row, ticket = job.last_truth, job.ticket
        self._finished[job.key] = _Finished(
            job.id,
            row.state if row and row.state in FINAL else None,
            row.attempt if row else None,
            row.retries if row else None,
            row.rows if row else 1,
            ticket.runtime if ticket else None,
            ticket.outcome if ticket else None,
            job.owner,
        )
        if len(self._finished) > HORIZON:
            key, oldest = self._finished.popitem(last=False)
            if oldest.id and self._key_of_id.get(oldest.id) == key:
                del self._key_of_id[oldest.id]
