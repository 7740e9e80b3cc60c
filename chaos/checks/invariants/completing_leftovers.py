"""This check finds a job that stays completing, or an idle worker that stays flagged so."""

from collections.abc import Iterator

from chaos.checks.invariants.base import Answer, JobInvariant
from chaos.checks.symptoms.symptom import Reading, Symptom
from chaos.history.events import FINAL, JobsPoll, WorkersPoll
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER, Listed
from chaos.history.state import Changes

_WORKERS = ("workers",)


class CompletingLeftovers(JobInvariant):
    EVENTS = (JobsPoll, WorkersPoll)
    HOLDS_UP_JOBS = True

    def see(self, event: JobsPoll | WorkersPoll, changes: Changes) -> Iterator[Answer]:
        if isinstance(event, JobsPoll):
            yield from super().see(event, changes)
            return
        roster = self.state.roster()
        flagged = [each for each in roster.listed if each.worker.state == "completing"]
        idle = list(self._idle(flagged)) if flagged else []
        yield Reading(_WORKERS, idle, known=roster.read_at > NEVER)

    def occasions(self, event: JobsPoll, changes: Changes) -> int:
        return sum(row.state == "completing" or row.state in FINAL for row in event.rows)

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        for node, row in job.views.items():
            if row.state == "completing" and self.state.is_asked(node, "jobs"):
                summary = f"{node} keeps showing {job.title} {row.shown}"
                seen = self.state.read_at(node, "jobs")
                yield Symptom(node, job.subject, "a job stays completing", summary, seen, job)

    def _idle(self, flagged: list[Listed]) -> Iterator[Symptom]:
        busy = {
            job.truth.node
            for job in self.state.jobs.live.values()
            if job.truth and job.truth.state in ("running", "completing")
            if not self.watch.reported_under(job.key)
        }
        for worker, node, read_at in flagged:
            if worker.name not in busy and None not in busy:
                summary = f"{node} keeps showing the idle worker {worker.name} as completing"
                reason = "an idle worker stays completing"
                yield Symptom(node, f"worker {worker.name}", reason, summary, read_at)
