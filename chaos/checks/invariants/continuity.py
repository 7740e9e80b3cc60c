"""This check finds a job that no fault touched, and that ends wrongly or is restarted."""

from collections.abc import Iterator

from chaos.checks.invariants.base import JobInvariant, authority_says, waits_for_the_backlog
from chaos.checks.invariants.restarts import restarted
from chaos.checks.symptoms.symptom import Claim, Lasts, Symptom
from chaos.history.events import JobsPoll, LedgerPoll
from chaos.history.jobs import Job
from chaos.history.state import Changes
from chaos.history.ticket import Ticket

_WRONG_ENDS = {"failed": "fails", "lost": "is lost", "cancelled": "is cancelled unasked"}
_DEAD_SERVICE = "a service ends, and is not started again"


class Continuity(JobInvariant):
    ONE_OFF = True
    EVENTS = (JobsPoll, LedgerPoll)

    def grace(self) -> float:
        """A job that is lost may yet be found, or retried."""
        return self.checks.grace("stuck-running")

    def occasions(self, event: JobsPoll | LedgerPoll, changes: Changes) -> int:
        return sum(self._is_spared(job.ticket) for job in changes.ended if job.ticket)

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        ticket, authority = job.ticket, self.state.authority
        if ticket and ticket.is_service and ticket.end and not ticket.cancel_asked:
            yield from self._dead_service(job, ticket)
            return
        # What becomes of a job whose dependency fails is the scheduler's choice.
        if ticket is None or ticket.is_bound or ticket.must_end or not self._is_spared(ticket):
            return
        promise, seen = self.context.promise, authority.read_at(job)
        patience = self.watch.grace + (ticket.kind.backoff or 0)
        claim: Claim
        is_known = job.last_truth or ticket.end == "lost"
        if ticket.end in _WRONG_ENDS and not ticket.ended_as_asked and is_known:
            what, said = _WRONG_ENDS[ticket.end], job.end_in_words
            claim = cause = promise.near_its_end(job, ticket)
            if ticket.end == "lost" or ticket.planned_retries or promise.had_an_outage(ticket):
                claim = Lasts(patience, cause)
        elif self.state.failed_unrun(ticket):
            what, said = "fails", "failed before any run of it had finished"
            claim = Lasts(patience, promise.near_its_end(job, ticket))
            seen = min(seen, self.state.ledger_at())
        elif span := self._restart(job, ticket):
            what, said, claim = (
                "is restarted",
                "was started a second time",
                promise.near(job, *span),
            )
        else:
            return
        reason = f"a job that no fault touched {what}"
        if not self.watch.has_reported(job.key, reason):
            place = f" ({', '.join(sorted(ticket.workers))})" if ticket.workers else ""
            summary = f"{job.title} {said}, though no fault hit its worker{place}"
            node = authority.node_of(job)
            symptom = Symptom(node, job.subject, reason, summary, seen, job, claim=claim)
            yield waits_for_the_backlog(symptom, self.state) if ticket.end == "lost" else symptom

    def _restart(self, job: Job, ticket: Ticket) -> tuple[float, float] | None:
        promise = self.context.promise
        span = restarted(self.state, job, ticket, self.checks.grace("state-regression"))
        if span is None or promise.had_an_outage(ticket):
            return None
        is_for_delivery = promise.allows_a_repeat or ticket.completions
        return None if is_for_delivery and promise.was_reached(job) else span

    def _dead_service(self, job: Job, ticket: Ticket) -> Iterator[Symptom]:
        """A service is to be brought back, touched or not."""
        authority, reason = self.state.authority, _DEAD_SERVICE
        if not (ticket.operated_on or self.watch.has_reported(job.key, reason)):
            said = authority_says(self.state, job)
            summary = f"{job.title} is to run until it is cancelled, but {said}"
            node, seen = authority.node_of(job), authority.read_at(job)
            claim = Lasts(self.watch.grace + (ticket.kind.backoff or 0))
            yield Symptom(node, job.subject, reason, summary, seen, job, claim=claim)

    def _is_spared(self, ticket: Ticket) -> bool:
        ready_at = self.state.calm.ready_at
        after_the_start = ready_at is not None and ticket.asked_at >= ready_at
        return after_the_start and not self.state.is_touched(ticket)
