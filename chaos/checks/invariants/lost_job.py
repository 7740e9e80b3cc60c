"""This check finds an acknowledged job that disappears unfinished."""

from collections.abc import Iterator

from chaos.checks.invariants.base import JobInvariant, authority_says
from chaos.checks.symptoms.symptom import Lasts, Symptom
from chaos.history.events import JobsPoll
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER
from chaos.history.state import Changes


class LostJob(JobInvariant):
    TIMED = True

    def occasions(self, event: JobsPoll, changes: Changes) -> int:
        fresh = [each.job for each in changes.transitions if each.before is None]
        return sum(job.ticket is not None for job in fresh)

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        state, ticket = self.state, job.ticket
        if ticket is None or job.truth or ticket.outcome != "accepted" or state.is_over(job):
            return
        if state.families.is_yet_to_be_listed(job):
            return
        seen = state.authority.read_at(job)
        last = f"it was last seen {job.last_truth.shown}" if job.last_truth else "it never did"
        summary = f"{job.title} was acknowledged, but {authority_says(state, job)}; {last}"
        reason = "an acknowledged job is gone"
        # A cancel that is still under way may explain it.
        seen = seen if seen > ticket.answered_at and not ticket.unanswered else NEVER
        # A job is lost once, however many leaders go on to lack it.
        blamed = [each.node for each in self.watch.reported_under(job.key)]
        node = blamed[0] if blamed else state.authority.node_of(job)
        claim = Lasts(self.watch.grace + ticket.backoff)
        yield Symptom(node, job.subject, reason, summary, seen, job, claim=claim)
