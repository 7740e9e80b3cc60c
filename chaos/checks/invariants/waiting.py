"""For `progress` and `order`, this module finds three ways in which a job never gets to run."""

import math
from collections.abc import Hashable, Iterable, Iterator

import msgspec

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.rule import Case
from chaos.checks.symptoms.symptom import Happened, Lasts, Reading, Symptom
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER
from chaos.history.state import Changes
from chaos.history.ticket import Ticket
from chaos.spec.kinds import PLAIN

_LAPS = 3
"""Fewer returns to the queue are ordinary requeues, however far apart."""


class _Streak(msgspec.Struct):
    """A streak is something that keeps happening to one job."""

    first: float
    last: float
    times: int = 1
    finished_runs: int = 0


class Queue:
    def __init__(self, check: Invariant, *, dependent: bool) -> None:
        """Follows either the jobs that depend on others, once they are free, or the rest."""
        self._check, self._dependent = check, dependent
        self._state, self._watch = check.state, check.watch
        self._obstacles: list[Case] = []
        self._moved_at = NEVER
        self._batches: dict[str, dict[str, Job]] = {}
        """These are the waiting jobs, by the submit that made them."""
        self._waiting: list[Job] = []
        """The first job of each batch stands for the others, until it has been reported."""
        self._overtakings: dict[str, _Streak] = {}
        self._laps: dict[str, _Streak] = {}

    def see(self, changes: Changes) -> Iterator[Reading]:
        for job in changes.to_review:
            self._file(job)
        self._waiting = [job for batch in self._batches.values() for job in self._followed(batch)]
        if self._waiting:
            self._moved_at = max(self._moved_at, self._state.last_success, self._busy_until())
        self._note_obstacles()
        self._note_overtakings(changes)
        self._note_laps(changes)
        waits = {"standstill": self._standing_still(), "overtaken": self._overtaken()}
        kept = {key: list(self._still_waiting(key)) for key in waits}
        reported = {each.subject for symptoms in kept.values() for each in symptoms}
        for key, symptoms in waits.items():
            yield Reading(key, [*kept[key], *(x for x in symptoms if x.subject not in reported)])
        yield Reading("circling", list(self._circling()))

    def _still_waiting(self, key: str) -> Iterator[Symptom]:
        """A wait that has been reported is one finding until it ends, whatever other jobs do."""
        for symptom in self._watch.reported_under(key):
            job = symptom.job
            if job and self._is_waiting(job) and _since(job) <= (symptom.since or NEVER):
                yield symptom

    def _note_obstacles(self) -> None:
        """A worker that is away, or a slot that is not yet freed, has a grace of its own."""
        obstacles = self._check.context.obstacles() if self._waiting else []
        if any(all(case is not each for each in obstacles) for case in self._obstacles):
            self._moved_at = max(self._moved_at, self._state.now)
        # One that is a finding explains the wait, and does not make it right.
        self._obstacles = [case for case in obstacles if not case.reported or case.symptom.unstated]

    def _inherit(self, symptom: Symptom) -> Symptom:
        """A wait is no surer a bug than what holds the job up."""
        for case in self._obstacles:
            if not case.overdue:
                symptom.claim = Lasts(math.inf)
                break
            if case.reported:
                symptom.unstated = case.symptom.unstated
            elif isinstance(symptom.claim, Lasts):
                symptom.claim = symptom.claim._replace(after=Happened(case.since or 0))
        return symptom

    def _file(self, job: Job) -> None:
        kin = job.ticket.kin if job.ticket else None
        batch = kin.parent if kin and kin.child else job.key
        if self._is_waiting(job):
            self._batches.setdefault(batch, {})[job.key] = job
        elif batch in self._batches:
            self._batches[batch].pop(job.key, None)
            if not self._batches[batch]:
                del self._batches[batch]

    def _followed(self, batch: dict[str, Job]) -> Iterable[Job]:
        first = next(iter(batch.values()))
        return batch.values() if self._watch.has_reported(first.key) else [first]

    def _is_waiting(self, job: Job) -> bool:
        ticket = job.ticket
        if ticket is None or ticket.is_dependent != self._dependent or ticket.is_bound:
            return False
        if job.state == "held":
            return not ticket.hold_asked or ticket.release_asked
        unlisted = self._state.families.is_yet_to_be_listed(job) and not self._state.is_over(job)
        return job.state == "pending" or (unlisted and ticket.outcome == "accepted")

    def _standing_still(self) -> Iterator[Symptom]:
        """A queue that is being worked off, or slots that are taken, are no standstill."""
        if self._moved_at >= self._state.now:
            return
        for job in self._waiting:
            said, since = f"stays {self._shown(job)}, and no job has finished", _since(job)
            reason, since = f"a job stays {job.state}", max(self._moved_at, since)
            yield self._inherit(self._wait(job, reason, said, since, self._state.now))

    def _overtaken(self) -> Iterator[Symptom]:
        for key, streak in self._overtakings.items():
            job, reason = self._state.jobs.ours[key], "a job waits while later ones start"
            said = f"stays {self._shown(job)}, while jobs that were submitted after it start"
            yield self._wait(job, reason, said, streak.first, streak.last)

    def _circling(self) -> Iterator[Symptom]:
        for key, streak in self._laps.items():
            job, reason = self._state.jobs.ours[key], "a job keeps going back to the queue"
            said = f"has gone back to the queue {streak.times} times, and no run has finished"
            until = streak.last if streak.times >= _LAPS else streak.first
            if streak.times > 1:
                symptom = self._symptom(job, reason, said, streak.first, until)
                yield msgspec.structs.replace(symptom, is_a_loop=True)

    def _wait(self, job: Job, reason: str, said: str, since: float, until: float) -> Symptom:
        """A job that has run before may be waiting out a backoff."""
        symptom, ticket = self._symptom(job, reason, said, since, until), job.ticket
        if ticket is None or job.state != "pending" or not _has_run(job, ticket):
            return symptom
        backoff, grace = ticket.kind.backoff, self._watch.grace
        symptom.claim = Lasts(grace + (backoff or 0))
        if ticket.may_fail or (ticket.planned_retries and len(ticket.finished_runs) == 1):
            symptom.reason = "a job is not tried again"
            symptom.summary = f"{job.title} failed, and is still waiting for its next try"
            if backoff is None:
                line = f"kinds: {{{ticket.spec.kind or PLAIN}: {{backoff: 10s}}}}"
                symptom.unstated = f"say how long the system may wait, as in `{line}`"
                symptom.claim = Lasts(2 * grace)
        return symptom

    def _shown(self, job: Job) -> str:
        if job.truth is None:
            return "unlisted"
        return job.truth.shown if self._dependent else job.state

    def _symptom(self, job: Job, reason: str, said: str, since: float, until: float) -> Symptom:
        authority = self._state.authority
        node, seen = authority.node_of(job), min(authority.read_at(job), until)
        if self._dependent:
            reason, said = "a job is free to run, and does not", f"is free to run, but {said}"
        return Symptom(node, job.subject, reason, f"{job.title} {said}", seen, job, since=since)

    def _busy_until(self) -> float:
        """A job that is stuck running stops counting when its runtime is over."""
        state = self._state
        for job in filter(state.is_work, state.jobs.running()):
            if job.ticket is None or state.ledger.beating(job.key):
                return state.now
        return min(state.busy_until(), state.now)

    def _note_overtakings(self, changes: Changes) -> None:
        now, latest = self._state.now, dict[Hashable, float]()
        for job, before, after in changes.transitions:
            queued = before is None or before.state in ("pending", "held")
            if job.ticket and queued and after and after.state in ("running", "succeeded"):
                line = line_of(job, job.ticket)
                latest[line] = max(job.ticket.asked_at, latest.get(line, NEVER))
        earlier, self._overtakings = self._overtakings, {}
        for job in self._waiting:
            streak, ticket = earlier.get(job.key), job.ticket
            if streak and (
                streak.first < _since(job) or self._has_lapsed(job, streak, self._watch.grace)
            ):
                streak = None
            if ticket and latest.get(line_of(job, ticket), NEVER) > _queued_at(job, ticket):
                streak = _Streak(streak.first if streak else now, now)
            if streak:
                self._overtakings[job.key] = streak

    def _note_laps(self, changes: Changes) -> None:
        state = self._state
        for job, before, after in changes.transitions:
            ticket = job.ticket
            if not (
                ticket and before and after and job.since == state.now and self._is_waiting(job)
            ):
                continue
            # With no ledger, the retries of a job that was told to fail look the same.
            if not ticket.is_too_long and (not ticket.spec.fails or state.target.has_ledger):
                fresh = _Streak(state.now, state.now, 0, len(ticket.finished_runs))
                streak = self._laps.setdefault(job.key, fresh)
                streak.last, streak.times = state.now, streak.times + 1
        for key, streak in list(self._laps.items()):
            lapper = state.jobs.ours.get(key)
            if (
                not (lapper and lapper.ticket)
                or lapper.ticket.end in ("succeeded", "cancelled")
                or len(lapper.ticket.finished_runs) > streak.finished_runs
                or self._has_lapsed(lapper, streak, 2 * self._watch.grace)
            ):
                del self._laps[key]

    def _has_lapsed(self, job: Job, streak: _Streak, seconds: float) -> bool:
        return self._state.authority.read_at(job) > streak.last + seconds


def _has_run(job: Job, ticket: Ticket) -> bool:
    return bool(ticket.runs) or any(row.state == "running" or row.retries for _, row in job.moves)


def line_of(job: Job, ticket: Ticket) -> Hashable:
    """Each owner has a queue of its own, and each kind of job may have."""
    return job.owner, ticket.spec.kind, repr(ticket.spec.values)


def _queued_at(job: Job, ticket: Ticket) -> float:
    """A job that is to run again may have gone to the back of the queue."""
    again_at = job.since if _has_run(job, ticket) else NEVER
    return max(ticket.answered_at, again_at, ticket.kin.freed_at if ticket.kin else NEVER)


def _since(job: Job) -> float:
    kin = job.ticket.kin if job.ticket else None
    return max(job.since, kin.freed_at) if kin else job.since
