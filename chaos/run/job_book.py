"""The jobs of a cluster that Python drives are kept whole here, also after they finish."""

from collections import defaultdict
from copy import deepcopy
from typing import Any

from chaos.faults.select import Names
from chaos.history.conditions import job_matches
from chaos.history.events import FINAL, Answered, Event
from chaos.history.jobs import Job
from chaos.history.snapshot import job_as_data, run_fields
from chaos.history.state import Changes, State
from chaos.spec.steps import Wait

JobData = dict[str, Any]


class JobBook:
    """Use the book under the recorder's lock."""

    def __init__(self, state: State, names: Names) -> None:
        self._state, self._names = state, names
        self._jobs: dict[str, JobData] = {}
        self._runs: dict[str, dict[str, JobData]] = defaultdict(dict)
        """Runs are kept by job and mark, as the ledger may tell of one after its job has ended."""
        self._awaited: dict[str, JobData] = {}

    def see(self, event: Event, changes: Changes) -> None:
        jobs = [*changes.jobs, *changes.ended]
        if isinstance(event, Answered) and changes.answered:
            jobs += filter(None, [self._state.jobs.live.get(changes.answered.job or "")])
        for job in jobs:
            if job.ticket and not job.ticket.spec.probe:
                self._note_runs(job)
                data, earlier = job_as_data(self._state, job), self._jobs.get(job.key)
                # A finished job that shows again comes back without its past.
                is_stub = earlier and len(data["transitions"]) < len(earlier["transitions"])
                if not (is_stub and data["state"] in FINAL):
                    self._jobs[job.key] = data

    def _note_runs(self, job: Job) -> None:
        runs = self._runs[job.key]
        for run in self._state.ledger.runs(job.key):
            now = run_fields(job, run)
            runs[run.mark] = now | {"started_at": runs.get(run.mark, now)["started_at"]}

    def read(self, keys: list[str]) -> list[JobData]:
        return [
            self._with_runs(key, self._jobs[key])
            for key in self._state.families.members(keys)
            if key in self._jobs
        ]

    def take_awaited(self) -> list[JobData]:
        """Returns the jobs that met the last wait, as they were then but for their runs."""
        awaited, self._awaited = self._awaited, {}
        return [self._with_runs(key, job) for key, job in awaited.items()]

    def _with_runs(self, key: str, job: JobData) -> JobData:
        return deepcopy(job | {"runs": list(self._runs[key].values())} if self._runs[key] else job)

    def note_wait(self, wait: Wait, state: State) -> None:
        others = {
            key: job
            for key, job in state.jobs.live.items()
            if not (job.ticket or state.families.get(key))
        }
        keys = (
            state.families.members(self._names.keys_of(wait.job))
            if wait.job
            else [*self._jobs, *others]
        )
        met = [key for key in keys if job_matches(wait, state, key)]
        self._awaited = {key: self._jobs.get(key) or job_as_data(state, others[key]) for key in met}
