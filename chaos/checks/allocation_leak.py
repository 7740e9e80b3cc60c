"""Resources stay allocated to no live job."""

from collections.abc import Iterable, Iterator

from chaos.checks.base import Invariant, Symptom
from chaos.history.events import FINAL, Worker, WorkersPoll
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER


class AllocationLeak(Invariant):
    NAME = "allocation-leak"
    EVENTS = (WorkersPoll,)

    def see(self, event: WorkersPoll) -> Iterable[Symptom]:
        state = self.state
        self.examined += sum(bool(each.jobs or each.allocated) for each in event.workers or ())
        workers, node = state.workers()
        owners = state.target.observe.owners
        deciders = state.target.members(owners) if owners else [state.leader]
        jobs_at = min(state.read_at(name, "jobs") if name else NEVER for name in deciders)
        seen = min(jobs_at, state.read_at(node, "workers")) if node else NEVER
        self.watch.update(
            "workers",
            (
                Symptom(node, subject, reason, f"{node} shows {said}", seen, self._job(subject))
                for worker in workers
                for subject, reason, said in self._leaks(worker)
            ),
        )
        return self.watch.ripe()

    def _job(self, subject: str) -> Job | None:
        jobs = self.state.jobs
        return jobs.live.get(jobs.key_of(subject.removeprefix("job ")))

    def _leaks(self, worker: Worker) -> Iterator[tuple[str, str, str]]:
        jobs = self.state.jobs
        for job_id in worker.jobs:
            job = jobs.live.get(jobs.key_of(job_id))
            if job is None or job.truth is None or job.truth.state in FINAL:
                said = f"{worker.name} still allocated to job {job_id}, which is not live"
                yield f"job {job_id}", "a worker is allocated to a job that is not live", said
        if worker.allocated and not worker.jobs and not self._may_be_in_use(worker):
            said = f"{worker.allocated:g} allocated on {worker.name}, where no job is live"
            yield f"worker {worker.name}", "an idle worker has resources allocated", said

    def _may_be_in_use(self, worker: Worker) -> bool:
        names = {each.name for each in self.state.workers()[0]}
        return any(
            job.truth.node == worker.name
            or (job.truth.node not in names and job.truth.state in ("running", "completing"))
            for job in self.state.jobs.live.values()
            if job.truth and job.truth.state not in FINAL
        )
