"""This check finds a job that is run more often than its kind's `tries`."""

from collections.abc import Iterator
from itertools import pairwise

from chaos.checks.invariants.base import JobInvariant
from chaos.checks.symptoms.symptom import Happened, Lasts, Symptom
from chaos.history.events import JobsPoll, LedgerPoll
from chaos.history.jobs import Job
from chaos.history.state import Changes
from chaos.history.ticket import Ticket
from chaos.spec.kinds import PLAIN

_MANY = 4
"""With no `tries` stated, a job that has failed this often and goes on is worth a doubt."""
_MOST_RETRIES = 10_000


class Tries(JobInvariant):
    CALM_ONLY = False
    EAGER = True
    EVENTS = (JobsPoll, LedgerPoll)

    def occasions(self, event: JobsPoll | LedgerPoll, changes: Changes) -> int:
        tickets = (job.ticket for job in changes.ended if job.ticket and job.ticket.kind.tries)
        return sum(ticket.may_fail or len(ticket.runs) > 1 for ticket in tickets)

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        ticket = job.ticket
        if ticket is None or ticket.is_service or ticket.operated_on:
            return
        # It is followed for as long as it goes on, so that no settle waits for its end.
        if ticket.end and self.watch.has_reported(job.key):
            return
        # A hold may stop a run, and its release then starts another.
        starts, most = self._counted_starts(job, ticket)[ticket.hold_asked :], ticket.kind.tries
        node, kind = self.state.authority.node_of(job), ticket.spec.kind or PLAIN
        if most is not None and len(starts) > most:
            summary = f"{job.title} was run {len(starts)} times, and its kind has {most} tries"
            # A hazard can cause one run more, so it explains nothing once that many have followed.
            cause = Happened(self.context.promise.near(job, starts[-most - 1], 0).since)
            reason, claim = "a job is tried too many times", Lasts(0, cause)
            now = self.state.now
            yield Symptom(node, job.subject, reason, summary, now, job, claim=claim, is_a_loop=True)
        elif most is None and len(starts) >= _MANY and ticket.may_fail and not ticket.end:
            summary = f"{job.title} has failed {len(starts) - 1} times, and is still being retried"
            grace = 2 * self.checks.grace("progress") + (ticket.spec.runtime or 0)
            yield Symptom(
                node,
                job.subject,
                "a job is retried again and again",
                summary,
                self.state.authority.read_at(job),
                job,
                claim=Lasts(grace),
                is_a_loop=True,
                unstated=f"say how often it may be, as in `kinds: {{{kind}: {{tries: 3}}}}`",
            )

    def _counted_starts(self, job: Job, ticket: Ticket) -> list[float]:
        """Many systems charge no try for a run that a fault cost, so one after that is free."""
        if self.state.target.has_ledger:
            spans = [(run.began_after, run.started_at) for run in ticket.runs]
        else:
            spans = _shown_starts(job)
        charged = [
            until
            for (since, _), (_, until) in pairwise(spans)
            if not self.state.met_a_fault(ticket, since, until)
        ]
        return [at for _, at in spans[:1]] + charged


def _shown_starts(job: Job) -> list[tuple[float, float]]:
    """Returns a span for each try's start. A system may count a retry and not make it."""
    spans: list[tuple[float, float]] = []
    earlier = job.ticket.born_at if job.ticket else 0.0
    for at, row in job.moves:
        begun = min(row.retries or 0, _MOST_RETRIES) + (row.state == "running")
        spans += [(earlier, at)] * (begun - len(spans))
        earlier = at
    return spans
