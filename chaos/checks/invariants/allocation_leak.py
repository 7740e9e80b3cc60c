"""This check finds resources that stay allocated to no live job."""

from collections.abc import Iterator

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import Reading, Symptom
from chaos.history.events import FINAL, Worker, WorkersPoll
from chaos.history.nodes import NEVER, Listed
from chaos.history.state import Changes


class AllocationLeak(Invariant):
    EVENTS = (WorkersPoll,)
    HOLDS_UP_JOBS = True

    def see(self, event: WorkersPoll, changes: Changes) -> Iterator[Reading]:
        self.examined += sum(bool(each.jobs or each.allocated) for each in event.workers or ())
        roster = self.state.roster()
        names = {each.worker.name for each in roster.listed}
        leaks = [leak for listed in roster.listed for leak in self._leaks(listed, names)]
        yield Reading("workers", leaks, known=roster.read_at > NEVER)

    def _leaks(self, listed: Listed, names: set[str]) -> Iterator[Symptom]:
        jobs, (worker, node, read_at) = self.state.jobs, listed
        seen = min(read_at, self.state.authority.listed_at)
        for job_id in worker.jobs:
            job = jobs.live.get(jobs.key_of(job_id))
            if job is None or job.truth is None or job.truth.state in FINAL:
                said = f"{node} shows {worker.name} still allocated to job {job_id}"
                reason = "a worker is allocated to a job that is not live"
                yield Symptom(
                    node, f"job {job_id}", reason, f"{said}, which is not live", seen, job
                )
        if worker.allocated and not worker.jobs and not self._may_be_in_use(worker, names):
            said = f"{node} shows {worker.allocated:g} allocated on {worker.name}"
            reason = "an idle worker has resources allocated"
            yield Symptom(
                node, f"worker {worker.name}", reason, f"{said}, where no job is live", seen
            )

    def _may_be_in_use(self, worker: Worker, names: set[str]) -> bool:
        return any(
            job.truth.node == worker.name
            or (job.truth.node not in names and job.truth.state in ("running", "completing"))
            for job in self.state.jobs.live.values()
            if job.truth and job.truth.state not in FINAL
        )
