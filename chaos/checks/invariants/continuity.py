"""A job that no fault touched does not end as we asked, or is restarted."""

from collections.abc import Iterator
from itertools import pairwise

from chaos.checks.invariants.base import JobInvariant, authority_says
from chaos.checks.symptoms.excuses import STARVED, Excuse, service_was_down
from chaos.checks.symptoms.symptom import Symptom
from chaos.history.events import JobsPoll, LedgerPoll
from chaos.history.jobs import Job, later_attempt
from chaos.history.state import Changes
from chaos.history.ticket import Ticket

_WRONG_ENDS = {"failed": "fails", "lost": "is lost", "cancelled": "is cancelled unasked"}
_DEAD_SERVICE = "a service ends, and is not started again"


class Continuity(JobInvariant):
    ONE_OFF = True
    EVENTS = (JobsPoll, LedgerPoll)

    def grace(self) -> float:
        """For a job that may yet be found, or retried."""
        return self.checks.grace("stuck-running")

    def occasions(self, event: JobsPoll | LedgerPoll, changes: Changes) -> int:
        return sum(self._is_spared(job.ticket) for job in changes.ended if job.ticket)

    def excuse(self, symptom: Symptom) -> Excuse | None:
        ticket = symptom.job.ticket if symptom.job else None
        if ticket is None or symptom.reason == _DEAD_SERVICE:
            return None
        if ticket.starved:
            return STARVED
        service = self.state.calm.service_down_since(ticket.asked_at - ticket.unseen_for)
        return service_was_down(service) if service else None

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        ticket, authority = job.ticket, self.state.authority
        if ticket and ticket.is_service and ticket.end and not ticket.cancel_asked:
            yield from self._dead_service(job, ticket)
            return
        # What becomes of a job whose dependency fails is the scheduler's choice.
        if ticket is None or ticket.is_bound or not self._is_spared(ticket):
            return
        outage = max(ticket.outage, 0 if ticket.end else self.state.calm.outage(self.state.now))
        must_go_on, seen = outage <= self.settings.outage, authority.read_at(job)
        if ticket.end in _WRONG_ENDS and not ticket.ended_as_asked and job.last_truth:
            what, said = _WRONG_ENDS[ticket.end], f"is shown {job.last_truth.shown}"
            may_come_back = ticket.end == "lost" or ticket.planned_retries
            certain = ticket.starved or (must_go_on and not may_come_back)
        elif self.state.failed_unrun(ticket):
            what, said, certain = "fails", "failed before any run of it had finished", False
            seen = min(seen, self.state.ledger_at())
        elif must_go_on and not ticket.hold_asked and self._was_restarted(job, ticket):
            what, said, certain = "is restarted", "was started a second time", True
        else:
            return
        reason = f"a job that no fault touched {what}"
        if not self.watch.has_reported(job.key, reason):
            place = f" ({', '.join(sorted(ticket.workers))})" if ticket.workers else ""
            summary = f"{job.title} {said}, though no fault hit its worker{place}"
            node = authority.node_of(job)
            yield Symptom(node, job.subject, reason, summary, seen, job, certain=certain)

    def _dead_service(self, job: Job, ticket: Ticket) -> Iterator[Symptom]:
        """Touched or not, it is to be brought back."""
        authority, reason = self.state.authority, _DEAD_SERVICE
        if not (ticket.operated_on or self.watch.has_reported(job.key, reason)):
            said = authority_says(self.state, job)
            summary = f"{job.title} is to run until it is cancelled, but {said}"
            node, seen = authority.node_of(job), authority.read_at(job)
            yield Symptom(node, job.subject, reason, summary, seen, job)

    def _is_spared(self, ticket: Ticket) -> bool:
        ready_at = self.state.calm.ready_at
        after_the_start = ready_at is not None and ticket.asked_at >= ready_at
        return after_the_start and not self.state.is_touched(ticket)

    def _was_restarted(self, job: Job, ticket: Ticket) -> bool:
        """A job that was told to fail may be retried once a run of it has finished."""
        ledger = self.state.ledger
        if not self.state.target.has_ledger:
            return not (ticket.spec.fails or ticket.planned_retries) and self._is_shown_restarted(
                job
            )
        runs = ledger.runs(job.key)
        if ticket.spec.fails:
            cut_short = (not one.ended and one.start < two.start for one, two in pairwise(runs))
            return self.state.target.ledger and any(cut_short)
        return (
            len({*ticket.finished_runs, *(run.mark for run in runs)}) > 1 + ticket.planned_retries
        )

    def _is_shown_restarted(self, job: Job) -> bool:
        first = next((move for move in job.moves if move.row.state == "running"), None)
        if first is None:
            return False
        # Just after a start, `pending` is what a replica that lags would show.
        caught_up = first.at + self.checks.grace("state-regression")
        return any(
            (row.state == "pending" and at > caught_up)
            or (row.state in ("pending", "running") and later_attempt(row, first.row) is not False)
            for at, row in job.moves
            if at > first.at
        )
