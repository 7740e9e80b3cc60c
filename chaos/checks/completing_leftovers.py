"""A job stays completing, or an idle worker stays flagged so."""

from collections.abc import Iterable, Iterator

from chaos.checks.base import JobInvariant, Symptom
from chaos.history.events import FINAL, JobsPoll, WorkersPoll
from chaos.history.jobs import Job

_WORKERS = ("workers",)


class CompletingLeftovers(JobInvariant):
    NAME = "completing-leftovers"
    EVENTS = (JobsPoll, WorkersPoll)

    def see(self, event: JobsPoll | WorkersPoll) -> Iterable[Symptom]:
        if isinstance(event, JobsPoll):
            return super().see(event)
        self.watch.update(_WORKERS, self._idle_workers())
        return self.watch.ripe()

    def occasions(self, poll: JobsPoll) -> int:
        return sum(row.state == "completing" or row.state in FINAL for row in poll.rows)

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        for node, row in job.views.items():
            if row.state == "completing":
                summary = f"{node} keeps showing {job.title} {row.shown}"
                seen = self.state.read_at(node, "jobs")
                yield Symptom(node, job.subject, "a job stays completing", summary, seen, job)

    def _idle_workers(self) -> Iterator[Symptom]:
        state = self.state
        workers, node = state.workers()
        flagged = [worker for worker in workers if worker.state == "completing"]
        if not flagged or node is None:
            return
        busy = {
            job.truth.node
            for job in state.jobs.live.values()
            if job.truth and job.truth.state in ("running", "completing") and not job.reported
        }
        for worker in flagged:
            if worker.name not in busy and None not in busy:
                summary = f"{node} keeps showing the idle worker {worker.name} as completing"
                reason = "an idle worker stays completing"
                seen = state.read_at(node, "workers")
                yield Symptom(node, f"worker {worker.name}", reason, summary, seen)
