"""This check finds a job whose retries fall, as when a replacement has lost its history."""

from collections.abc import Iterator

from chaos.checks.invariants.base import JobInvariant
from chaos.checks.symptoms.symptom import Symptom
from chaos.history.events import JobsPoll
from chaos.history.jobs import Job
from chaos.history.state import Changes

_REASON = "a job's retries fall"


class Lineage(JobInvariant):
    ONE_OFF = True
    CALM_ONLY = False
    EAGER = True

    def occasions(self, event: JobsPoll, changes: Changes) -> int:
        return sum(
            bool(before and before.retries and after and after.retries is not None)
            for job, before, after in changes.transitions
            if self._must_remember(job)
        )

    def _must_remember(self, job: Job) -> bool:
        is_touched = job.ticket is not None and self.state.is_touched(job.ticket)
        return bool(self.settings.through_faults) or not is_touched

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        row, authority = job.last_truth, self.state.authority
        if row is None or row.retries is None or len(job.moves) < 2 or not self._must_remember(job):
            return
        most = max(move.row.retries or 0 for move in job.moves)
        if row.retries < most and not self.watch.has_reported(job.key):
            node = authority.node_of(job)
            summary = f"the retries of {job.title} fell from {most} to {row.retries} at {node}"
            seen = authority.read_at(job)
            yield Symptom(node, job.subject, _REASON, summary, seen, job, blocks=None)
