"""This check finds a run that goes on past its kind's `time_limit`."""

from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.base import JobInvariant
from chaos.checks.symptoms.symptom import Symptom
from chaos.history.events import JobsPoll, LedgerPoll
from chaos.history.jobs import Job
from chaos.history.ledger import SILENCE
from chaos.history.nodes import NEVER
from chaos.history.result import Doubt
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks


class TimeLimit(JobInvariant):
    TIMED = True
    EVENTS = (JobsPoll, LedgerPoll)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._outran: str | None = None
        """This job ran to its end past its limit, too soon to be a finding."""

    def carry_over(self, earlier: "TimeLimit") -> None:
        super().carry_over(earlier)
        self._outran = earlier._outran

    def occasions(self, event: JobsPoll | LedgerPoll, changes: Changes) -> int:
        return sum(job.ticket.timed_out for job in changes.ended if job.ticket)

    def doubts(self) -> Iterator[Doubt]:
        if self._outran and not self.examined:
            said = f"{self._outran} ran to its end past its limit, within the grace of time-limit"
            yield Doubt(
                "unexercised", f"no time limit was seen to end a run: {said}", job=self._outran
            )

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        ticket = job.ticket
        if ticket is None or (limit := ticket.kind.time_limit) is None:
            return
        is_overlong = (ticket.spec.runtime or 0) > limit + SILENCE
        if is_overlong and ticket.end == "succeeded" and not self.watch.has_reported(job.key):
            self._outran = job.title
        if span := self._current_run(job):
            began, seen = span
            if (self.state.now if seen == NEVER else seen) > began + limit:
                summary = f"{job.title} is still running, and its time limit is {limit:g}s"
                node, reason = self.state.authority.node_of(job), "a run outlasts its time limit"
                yield Symptom(node, job.subject, reason, summary, seen, job, since=began + limit)

    def _current_run(self, job: Job) -> tuple[float, float] | None:
        """Returns a time by which the run had begun, and the latest at which it went on."""
        state = self.state
        if any(run.beats for run in state.ledger.runs(job.key)):
            spans = ((run.started_at, run.alive_after) for run in state.ledger.beating(job.key))
            return min(spans, default=None)
        began = max([job.since, *(run.started_at for run in state.ledger.runs(job.key))])
        return (began, state.authority.read_at(job)) if job.state == "running" else None
