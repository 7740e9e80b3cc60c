"""A worker holds more than its capacity."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import LASTS, Lasts, Reading, Symptom
from chaos.history.events import WorkersPoll
from chaos.history.jobs import Job
from chaos.history.ledger import SILENCE
from chaos.history.nodes import NEVER
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_ROUNDING = 1e-6
_SHEDDING = 10.0
"""How long ended jobs may stay on a worker's books, if no grace is set."""


class OverCommit(Invariant):
    EVENTS = (WorkersPoll,)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._most: dict[str, float] = {}
        """Each worker's greatest capacity so far. One that shrinks needs time to shed its jobs."""

    def grace(self) -> float:
        return _SHEDDING if self.settings.grace is None else float(self.settings.grace)

    def see(self, event: WorkersPoll, changes: Changes) -> Iterator[Reading]:
        state, roster, symptoms = self.state, self.state.roster(), []
        running: dict[str | None, list[Job]] = defaultdict(list)
        for job in state.jobs.running():
            running[job.truth.node if job.truth else None].append(job)
        for worker, node, read_at in roster.listed:
            # A worker that is away may show no capacity, and that is for `recovery` to judge.
            if (capacity := worker.capacity) is None or worker.state == "down":
                continue
            held, seen = worker.allocated or len(worker.jobs), read_at
            jobs = running[worker.name] or list(filter(None, map(self._job, worker.jobs)))
            most = self._most[worker.name] = max(capacity, self._most.get(worker.name, 0))
            if held <= capacity and not worker.allocated and len(running[worker.name]) > held:
                held, seen = len(jobs), min(read_at, state.authority.listed_at)
            self.examined += bool(held) and event.workers is not None
            if held > capacity + _ROUNDING:
                summary = f"{node} shows {held:g} on {worker.name}, whose capacity is {capacity:g}"
                reason = "a worker holds more than its capacity"
                subject, claim = f"worker {worker.name}", self._claim(jobs, most, seen)
                symptoms.append(Symptom(node, subject, reason, summary, seen, claim=claim))
        yield Reading("workers", symptoms, known=roster.read_at > NEVER)

    def _job(self, job_id: str) -> Job | None:
        return self.state.jobs.live.get(self.state.jobs.key_of(job_id))

    def _claim(self, jobs: list[Job], capacity: float, seen: float) -> Lasts:
        """The grace is for jobs that are ending. Too many that are all at work get none of it."""
        if self.settings.grace is not None:
            return LASTS
        runs, within_runtime = [], 0
        for job in jobs:
            if job.state == "running" and (ticket := job.ticket) and not ticket.cancel_asked:
                runs += self.state.ledger.beating(job.key)[-1:]
                within_runtime += seen < job.since + (ticket.spec.runtime or 0)
        if any(sum(x.start <= run.start < x.last for x in runs) > capacity for run in runs):
            return Lasts(0)
        return Lasts(SILENCE) if within_runtime > capacity and not runs else LASTS
