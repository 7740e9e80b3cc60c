"""This check finds a finished attempt that is live again."""

from collections.abc import Iterator

from chaos.checks.invariants.base import JobInvariant
from chaos.checks.symptoms.symptom import Lasts, Symptom
from chaos.history.events import FINAL, UNKNOWN, JobsPoll, Row
from chaos.history.jobs import Job, same_attempt
from chaos.history.state import Changes


class StateRegression(JobInvariant):
    ONE_OFF = True
    CALM_ONLY = False
    EAGER = True

    def occasions(self, event: JobsPoll, changes: Changes) -> int:
        return sum(bool(after and after.state in FINAL) for _, _, after in changes.transitions)

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        row, authority = job.truth, self.state.authority
        if row is None or row.state in FINAL or row.state == UNKNOWN:
            return
        ends = [end for _, end in job.moves if is_for_good(end) and same_attempt(end, row)]
        if not ends:
            return
        promise = self.context.promise
        is_a_rerun = ends[-1].state == "succeeded" and promise.allows_a_repeat
        if not (is_a_rerun and promise.fault_explains_a_rerun(job)):
            node, seen = authority.node_of(job), authority.read_at(job)
            summary = f"{job.title} was {ends[-1].shown}, and {node} shows it {row.shown}"
            claim = Lasts(after=promise.near(job, job.since, job.since) if is_a_rerun else None)
            reason = f"a {ends[-1].state} job is live again"
            yield Symptom(node, job.subject, reason, summary, seen, job, claim=claim, blocks=None)


def is_for_good(row: Row) -> bool:
    """`lost` is only a guess, and with no attempt numbers a retry looks like a regression."""
    numbered = row.attempt is not None or row.retries is not None
    return row.state in ("succeeded", "cancelled") or (row.state == "failed" and numbered)
