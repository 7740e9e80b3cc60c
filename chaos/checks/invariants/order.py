"""A job starts before one that it depends on has finished, or is free to run and never does."""

from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.base import Answer, Invariant
from chaos.checks.invariants.waiting import Queue
from chaos.checks.symptoms.symptom import Reading, Symptom
from chaos.history.events import JobsPoll, LedgerPoll
from chaos.history.jobs import Job
from chaos.history.ledger import Execution
from chaos.history.state import Changes, State
from chaos.history.ticket import Kin
from chaos.spec.checks import Checks

_TOO_EARLY = "a job starts before one that it depends on has finished"
_REGARDLESS = "a job starts though one that it depends on fails"


class Order(Invariant):
    EVENTS = (JobsPoll, LedgerPoll)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._queue = Queue(state, self.watch, dependent=True)

    def note(self) -> str:
        return "" if self.state.ledger.shows_ends else "with no ledger, an early start is not seen"

    def will_see_the_end_of(self, symptom: Symptom) -> bool:
        return symptom.reason not in (_TOO_EARLY, _REGARDLESS)

    def see(self, event: JobsPoll | LedgerPoll, changes: Changes) -> Iterator[Answer]:
        self.examined += sum(bool(job.ticket and job.ticket.is_dependent) for job in changes.ended)
        if isinstance(event, JobsPoll):
            yield from self._queue.see(changes)
        if not self.state.ledger.shows_ends:
            return
        watched = [key[0] for key in self.watch.watched if isinstance(key, tuple)]
        for key in dict.fromkeys([*watched, *(job.key for job in changes.jobs)]):
            job = self.state.jobs.live.get(key)
            symptom = self._early_start(job) if job else None
            if symptom and symptom.certain:
                yield symptom
            if key in watched or (symptom and not symptom.certain):
                yield Reading((key,), [symptom] if symptom and not symptom.certain else [])

    def _early_start(self, job: Job) -> Symptom | None:
        kin, runs = job.ticket.kin if job.ticket else None, self.state.ledger.runs(job.key)
        reported = any(self.watch.has_reported(job.key, x) for x in (_TOO_EARLY, _REGARDLESS))
        if kin is None or not runs or reported:
            return None
        first = min(runs, key=lambda run: run.start)
        return next(self._objections(job, kin, first), None)

    def _objections(self, job: Job, kin: Kin, run: Execution) -> Iterator[Symptom]:
        state = self.state
        for other in filter(None, map(state.jobs.ticket, kin.after)):
            if other.kin is None:
                continue
            # After a fault, the run that was to fail may never have finished.
            needed = 1 + (0 if state.is_touched(other) else other.planned_retries)
            ends = sorted(other.kin.run_ends)
            if other.spec.fails:
                reason, said = _REGARDLESS, f"though {other.kin.child} was told to fail"
            elif len(ends) < needed or ends[needed - 1] > run.start:
                reason, said = _TOO_EARLY, f"before {other.kin.child} had finished"
            else:
                continue
            # A user's ledger may be read from several nodes, so an end can come in late.
            certain = state.target.ledger or other.spec.fails or len(ends) >= needed
            summary = f"{job.title} started on {run.node} {said}"
            node, seen = state.authority.node_of(job), state.ledger_at()
            yield Symptom(node, job.subject, reason, summary, seen, job, certain=certain)
