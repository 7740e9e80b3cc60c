"""This module says what is known of a job, from all that has been read and asked so far."""

from chaos.history import events as e
from chaos.history.families import Families
from chaos.history.fault_times import FaultTimes
from chaos.history.jobs import Job, JobTable
from chaos.history.nodes import NEVER
from chaos.history.ticket import Ticket
from chaos.history.views import Views
from chaos.history.workers import Workers
from chaos.spec.target import Target


class JobFacts(Views):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.jobs = JobTable()
        self.families = Families(target, self.jobs)
        self.fault_times = FaultTimes()
        self._forgets, self._has_ledger = target.forgets, target.has_ledger
        self._workers = Workers(target)

    def is_over(self, job: Job) -> bool:
        """Tells whether the job's authority has nothing more to do for it."""
        if job.truth or job.seen_final or job.ticket is None:
            return job.truth is None or job.truth.state in e.FINAL
        if job.ticket.end:
            return True
        return job.ticket.outcome != "accepted" and self._is_known_absent(job, job.ticket)

    def is_blocked(self, job: Job) -> bool:
        """A blocked job waits for another, perhaps for good. That other is the one to follow."""
        if job.ticket is None or not job.ticket.is_bound:
            return False
        return job.state == "absent" or (
            job.state in ("pending", "held") and not job.ticket.must_end
        )

    def is_work(self, job: Job) -> bool:
        """Tells whether the job's run shows a queue being worked off. A lone tick does not."""
        if job.ticket is None:
            return self.families.get(job.key) is None
        family = self.families.of(job) if job.ticket.is_tick else None
        return family is None or len(family.under_way) > (job.ticket.end is None)

    def kind_of(self, key: str | None) -> str | None:
        """Returns the kind whose operations a job takes. A child or a tick takes the target's."""
        ticket = (
            family.ticket if (family := self.families.get(key)) else self.jobs.ticket(key or "")
        )
        return ticket.spec.kind if ticket and not ticket.kin else None

    def is_touched(self, ticket: Ticket) -> bool:
        """Tells whether a fault hit the job's worker in the job's life."""
        if ticket.operated_on or not ticket.hit.isdisjoint(ticket.workers):
            return True
        return not ticket.workers and self.may_hit_a_worker(ticket.hit)

    def met_a_fault(self, ticket: Ticket, start: float, end: float) -> bool:
        """Tells whether in this time a fault hit the job's worker, or was not tolerated."""
        # A read can begin before the job did, and a cluster that is not yet ready has no fault.
        start = max(start, ticket.born_at, self.calm.ready_at or 0)
        return self.fault_times.reached(ticket.workers or self._workers.possible, start, end)

    def failed_unrun(self, ticket: Ticket) -> bool:
        """Tells whether a job that was told to fail is shown failed, though no run got that far."""
        told = ticket.spec.fails and ticket.end == "failed" and not ticket.cancel_asked
        cut_off = ticket.is_bound or ticket.must_end or ticket.timed_out
        return told and self.target.ledger and not (ticket.finished_runs or cut_off)

    def may_hit_a_worker(self, nodes: frozenset[str]) -> bool:
        return self._workers.may_include(nodes)

    def busy_until(self) -> float:
        """Returns when the last of our running jobs should end."""
        starts = [(job.since, job.ticket) for job in self.jobs.running() if self.is_work(job)]
        starts += [(ticket.runs[-1].started_at, ticket) for _, ticket in self.repeating()]
        ends = (at + (ticket.spec.runtime or 0) for at, ticket in starts if ticket)
        return max(ends, default=NEVER)

    def repeating(self) -> list[tuple[str, Ticket]]:
        """Returns our jobs that have succeeded, and of which another run is still under way."""
        tickets = ((key, self.jobs.ticket(key)) for key in self.ledger.executions)
        return [
            (key, ticket)
            for key, ticket in tickets
            if ticket and ticket.end == "succeeded" and ticket.runs and self.ledger.beating(key)
        ]

    def _is_known_absent(self, job: Job, ticket: Ticket) -> bool:
        return not ticket.unanswered and self.authority.read_at(job) > ticket.answered_at

    def _end_of(self, job: Job, ticket: Ticket) -> str | None:
        if job.truth or job.seen_final:
            return job.last_truth.state if job.last_truth and job.seen_final else None
        existed = job.last_truth or ticket.outcome == "accepted"
        if ticket.end or not (existed and self._is_known_absent(job, ticket)):
            return ticket.end
        if ticket.may_be_cancelled:
            return "cancelled"
        if self.families.is_yet_to_be_listed(job) and not ticket.finished_runs:
            return None
        return self._end_of_a_forgotten(ticket) if self._forgets else None

    def _end_of_a_forgotten(self, ticket: Ticket) -> str | None:
        if ticket.finished_runs:
            return "failed" if ticket.spec.fails else "succeeded"
        has_run = bool(ticket.runs) or not self._has_ledger
        if ticket.must_end or (ticket.is_too_long and has_run):
            return "failed"
        if self._has_ledger:
            return None
        submit = self.target.operations_for(ticket.spec.kind)["submit"]
        if submit.sets_the_runtime and self.now - ticket.born_at < (ticket.spec.runtime or 0):
            return "lost"  # It cannot have finished yet.
        return "failed" if ticket.spec.fails else "succeeded"
