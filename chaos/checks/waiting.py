"""Three ways in which a job of ours never gets to run, for the check `progress`."""

from collections.abc import Iterator

import msgspec

from chaos.checks.symptom import Symptom
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER
from chaos.history.state import Changes, State

_LAPS = 3
"""Fewer returns to the queue are ordinary requeues, however far apart."""


class _Streak(msgspec.Struct):
    """Something that keeps happening to one job."""

    first: float
    last: float
    times: int = 1
    finished_runs: int = 0


class Queue:
    def __init__(self, state: State, grace: float) -> None:
        self._state, self._grace = state, grace
        self._moved_at = NEVER
        self._waiting: list[Job] = []
        self._overtakings: dict[str, _Streak] = {}
        self._laps: dict[str, _Streak] = {}

    def see(self, changes: Changes) -> None:
        state = self._state
        self._waiting = [job for job in state.jobs.ours.values() if _is_waiting(job)]
        if self._waiting:
            self._moved_at = max(self._moved_at, state.last_success, self._busy_until())
        self._note_overtakings(changes)
        self._note_laps(changes)

    def standing_still(self) -> Iterator[Symptom]:
        """A queue that is being worked off, or slots that are taken, are no standstill."""
        if self._moved_at >= self._state.now:
            return
        for job in self._waiting:
            said, since = (
                f"stays {job.state}, and no job has finished",
                max(self._moved_at, job.since),
            )
            yield self._symptom(job, f"a job stays {job.state}", said, since, self._state.now)

    def overtaken(self) -> Iterator[Symptom]:
        for key, streak in self._overtakings.items():
            job, reason = self._state.jobs.ours[key], "a job waits while later ones start"
            said = f"stays {job.state}, while jobs that were submitted after it start"
            yield self._symptom(job, reason, said, streak.first, streak.last)

    def circling(self) -> Iterator[Symptom]:
        for key, streak in self._laps.items():
            job, reason = self._state.jobs.ours[key], "a job keeps going back to the queue"
            said = f"has gone back to the queue {streak.times} times, and no run has finished"
            until = streak.last if streak.times >= _LAPS else streak.first
            if streak.times > 1:
                yield self._symptom(job, reason, said, streak.first, until)

    def _symptom(self, job: Job, reason: str, said: str, since: float, until: float) -> Symptom:
        authority = self._state.authority
        node, seen = authority.node_of(job), min(authority.read_at(job), until)
        return Symptom(node, job.subject, reason, f"{job.title} {said}", seen, job, since=since)

    def _busy_until(self) -> float:
        """Up to now. A job that is stuck running stops counting when its runtime is over."""
        state = self._state
        for job in state.jobs.live.values():
            if job.state == "running" and (job.ticket is None or state.ledger.beating(job.key)):
                return state.now
        return min(state.busy_until(), state.now)

    def _note_overtakings(self, changes: Changes) -> None:
        now, latest = self._state.now, dict[str | None, float]()
        for job, before, after in changes.transitions:
            queued = before is None or before.state in ("pending", "held")
            if job.ticket and queued and after and after.state in ("running", "succeeded"):
                latest[job.owner] = max(job.ticket.asked_at, latest.get(job.owner, NEVER))
        earlier, self._overtakings = self._overtakings, {}
        for job in self._waiting:
            streak = earlier.get(job.key)
            if streak and (streak.first < job.since or self._has_lapsed(job, streak, self._grace)):
                streak = None
            # Each owner has a queue of its own.
            if job.ticket and latest.get(job.owner, NEVER) > job.ticket.answered_at:
                streak = _Streak(streak.first if streak else now, now)
            if streak:
                self._overtakings[job.key] = streak

    def _note_laps(self, changes: Changes) -> None:
        state = self._state
        for job, before, after in changes.transitions:
            ticket = job.ticket
            if not (ticket and before and after and job.since == state.now and _is_waiting(job)):
                continue
            # With no ledger, the retries of a job that was told to fail look the same.
            if not ticket.spec.fails or state.target.has_ledger:
                fresh = _Streak(state.now, state.now, 0, len(ticket.finished_runs))
                streak = self._laps.setdefault(job.key, fresh)
                streak.last, streak.times = state.now, streak.times + 1
        for key, streak in list(self._laps.items()):
            lapper = state.jobs.ours.get(key)
            if (
                not (lapper and lapper.ticket)
                or lapper.ticket.end in ("succeeded", "cancelled")
                or len(lapper.ticket.finished_runs) > streak.finished_runs
                or self._has_lapsed(lapper, streak, 2 * self._grace)
            ):
                del self._laps[key]

    def _has_lapsed(self, job: Job, streak: _Streak, seconds: float) -> bool:
        return self._state.authority.read_at(job) > streak.last + seconds


def _is_waiting(job: Job) -> bool:
    if job.state == "held" and job.ticket:
        return not job.ticket.hold_asked or job.ticket.release_asked
    return job.state == "pending"
