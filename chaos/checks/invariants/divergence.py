"""This check finds a node that keeps disagreeing with a job's authority."""

from collections.abc import Iterator

from chaos.checks.invariants.base import JobInvariant, authority_says
from chaos.checks.symptoms.symptom import Symptom
from chaos.history.events import FINAL, UNKNOWN, JobsPoll, Row
from chaos.history.jobs import Job, other_attempt
from chaos.history.state import Changes


class Divergence(JobInvariant):
    def occasions(self, event: JobsPoll, changes: Changes) -> int:
        return sum(len(job.views) > 1 for job in changes.jobs)

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        state = self.state
        for node, row in job.views.items():
            if row is not job.truth and _disagrees(row, job.truth) and state.is_asked(node, "jobs"):
                summary = f"{node} shows {job.title} {row.shown}, but {authority_says(state, job)}"
                seen = min(state.read_at(node, "jobs"), state.authority.read_at(job))
                reason = f"{row.state}, but {job.state} at its authority"
                yield Symptom(node, job.subject, reason, summary, seen, job)


def _disagrees(row: Row, truth: Row | None) -> bool:
    # A wrong `running` is stuck-running's to report.
    if row.state in ("running", UNKNOWN):
        return False
    if truth is None:
        return row.state not in FINAL
    if truth.state in (row.state, UNKNOWN):
        return False
    if row.state not in FINAL:
        return True
    # A node may remember how an earlier attempt ended, and a cancel may race a finish.
    if other_attempt(row, truth):
        return False
    return truth.state not in FINAL or {row.state, truth.state} == {"succeeded", "failed"}
