"""This check finds a job that starts too soon, or ignores how its dependencies ended."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from chaos.checks.invariants.base import Answer, Invariant
from chaos.checks.invariants.waiting import Queue
from chaos.checks.symptoms.symptom import FORBIDDEN, LASTS, Claim, Happened, Lasts, Reading, Symptom
from chaos.history.events import JobsPoll, LedgerPoll
from chaos.history.jobs import Job
from chaos.history.ledger import Execution
from chaos.history.state import Changes, State
from chaos.history.ticket import Kin, Ticket
from chaos.spec.checks import Checks

_TOO_EARLY = "a job starts before one that it depends on has finished"
_REGARDLESS = "a job starts though one that it depends on fails"
_DROPPED = "a job that is to run after any end does not"


class Order(Invariant):
    EVENTS = (JobsPoll, LedgerPoll)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._queue = Queue(self, dependent=True)

    def note(self) -> str:
        return "" if self.state.ledger.shows_ends else "with no ledger, an early start is not seen"

    def will_see_the_end_of(self, symptom: Symptom) -> bool:
        return symptom.reason not in (_TOO_EARLY, _REGARDLESS, _DROPPED)

    def see(self, event: JobsPoll | LedgerPoll, changes: Changes) -> Iterator[Answer]:
        self.examined += sum(bool(job.ticket and job.ticket.is_dependent) for job in changes.ended)
        if isinstance(event, JobsPoll):
            yield from self._queue.see(changes)
        watched = [key[0] for key in self.watch.watched if isinstance(key, tuple)]
        for key in dict.fromkeys([*watched, *(job.key for job in changes.jobs)]):
            job = self.state.jobs.live.get(key)
            symptoms = list(self._symptoms(job)) if job else []
            yield from (each for each in symptoms if each.is_an_event)
            lasting = [each for each in symptoms if not each.is_an_event]
            if lasting or key in watched:
                yield Reading((key,), lasting)

    def _symptoms(self, job: Job) -> Iterator[Symptom]:
        if (ticket := job.ticket) is None or (kin := ticket.kin) is None:
            return
        state, patience = self.state, self.watch.grace + (ticket.kind.backoff or 0)
        node, seen = state.authority.node_of(job), state.authority.read_at(job)
        if ticket.must_end and ticket.is_bound and job.truth and job.state in ("pending", "held"):
            summary = f"{job.title} stays {job.truth.shown}, though a job that it fails with failed"
            reason = "a job waits for one that has failed"
            yield Symptom(node, job.subject, reason, summary, seen, job, claim=Lasts(patience))
        if self._was_dropped(job, ticket, kin) and job.last_truth:
            summary = f"{job.title} is to run once the others have ended in any way, but is shown "
            summary += f"{job.last_truth.shown} with no run"
            claim: Claim = Lasts(patience, self.context.promise.near_its_end(job, ticket))
            yield Symptom(node, job.subject, _DROPPED, summary, seen, job, claim=claim)
        reported = any(self.watch.has_reported(job.key, x) for x in (_TOO_EARLY, _REGARDLESS))
        if ticket.runs and state.ledger.shows_ends and not reported:
            first = min(ticket.runs, key=lambda run: run.start)
            for reason, said, claim in islice(self._objections(kin, first), 1):
                summary = f"{job.title} started on {first.node} {said}"
                seen = state.ledger_at()
                yield Symptom(node, job.subject, reason, summary, seen, job, claim=claim)

    def _was_dropped(self, job: Job, ticket: Ticket, kin: Kin) -> bool:
        """A fault on the job that it waited for does not explain that, as it would a failure."""
        if not kin.after_any or ticket.end in (None, "succeeded") or ticket.runs:
            return False
        ran = (
            any(row.state == "running" for _, row in job.moves) or not self.state.target.has_ledger
        )
        ours = (
            ticket.is_being_cancelled or ticket.operated_on or ticket.must_end or kin.failed_before
        )
        if ran or ours or self.watch.has_reported(job.key, _DROPPED):
            return False
        if ticket.is_bound:
            return True
        others = filter(None, map(self.state.jobs.ticket, kin.after_any))
        if all(other.end == "succeeded" for other in others):
            return False  # It is then a job like any other, which the other checks judge.
        return not (
            ticket.workers and self.state.met_a_fault(ticket, kin.freed_at, ticket.ended_at)
        )

    def _objections(self, kin: Kin, run: Execution) -> Iterator[tuple[str, str, Claim]]:
        state = self.state
        for other in filter(None, map(state.jobs.ticket, kin.after)):
            name = other.kin.child if other.kin else ""
            # After a fault, the run that was to fail may never have finished.
            needed = 1 + (0 if state.is_touched(other) else other.planned_retries)
            ends = sorted(each.last for each in other.finished_runs)
            if other.spec.fails:
                yield _REGARDLESS, f"though {name} was told to fail", FORBIDDEN
            elif len(ends) < needed or ends[needed - 1] > run.start:
                # A user's ledger may be read from several nodes, so an end can come in late.
                is_sure = state.target.ledger or len(ends) >= needed
                yield _TOO_EARLY, f"before {name} had finished", FORBIDDEN if is_sure else LASTS
        for other in filter(None, map(state.jobs.ticket, kin.after_any)):
            said = f"before {other.kin.child if other.kin else ''} had ended"
            signs = [x.start if self._may_linger(other, x) else x.last for x in other.runs]
            cannot_run = other.kin is not None and other.kin.failed_before > 0
            if max(signs, default=run.start) > run.start:
                yield _TOO_EARLY, said, self._near(run)
            elif other.end is None and not cannot_run:
                yield _TOO_EARLY, said, LASTS

    def _may_linger(self, ticket: Ticket, run: Execution) -> bool:
        """A run may outlive the end of its job if a fault cut it off, or if it was stopped."""
        is_stopped = ticket.cancel_asked or ticket.is_too_long
        return is_stopped or self.state.met_a_fault(ticket, run.began_after, run.heard_at)

    def _near(self, run: Execution) -> Happened:
        return Happened(run.began_after - self.watch.grace, run.started_at)
