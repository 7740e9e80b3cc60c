"""This check finds a worker that holds more than its capacity."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import LASTS, Claim, Happened, Lasts, Reading, Symptom
from chaos.history.events import Worker, WorkersPoll
from chaos.history.ledger import SILENCE
from chaos.history.nodes import NEVER
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_ROUNDING = 1e-6
_SHEDDING = 10.0
"""If no grace is set, ended jobs may stay on a worker's books for this long."""


class OverCommit(Invariant):
    EVENTS = (WorkersPoll,)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._most: dict[str, float] = {}
        """This is each worker's greatest capacity so far.

        One that shrinks needs time to shed jobs.
        """

    def grace(self) -> float:
        return _SHEDDING if self.settings.grace is None else float(self.settings.grace)

    def see(self, event: WorkersPoll, changes: Changes) -> Iterator[Reading | Symptom]:
        state, roster, symptoms = self.state, self.state.roster(), []
        shown = Counter(job.truth.node for job in state.jobs.running() if job.truth)
        for worker, node, read_at in roster.listed:
            # A worker that is away may show no capacity, and that is for `recovery` to judge.
            if (capacity := worker.capacity) is None or worker.state == "down":
                continue
            self._most[worker.name] = max(capacity, self._most.get(worker.name, 0))
            held, seen = worker.allocated or len(worker.jobs), read_at
            if held <= capacity and not worker.allocated and shown[worker.name] > held:
                held, seen = shown[worker.name], min(read_at, state.authority.listed_at)
            self.examined += bool(held) and event.workers is not None
            if held > capacity + _ROUNDING:
                summary = f"{node} shows {held:g} on {worker.name}, whose capacity is {capacity:g}"
                reason, subject = "a worker holds more than its capacity", f"worker {worker.name}"
                claim = LASTS if self.settings.grace is not None else self._claim(worker, seen)
                symptom = Symptom(node, subject, reason, summary, seen, claim=claim)
                if not symptom.is_an_event:
                    symptoms.append(symptom)
                elif not self.watch.has_found(subject):
                    yield symptom
        yield Reading("workers", symptoms, known=roster.read_at > NEVER)

    def _claim(self, worker: Worker, seen: float) -> Claim:
        """The grace is for jobs that are ending. Too many that are all at work get none of it."""
        state, capacity = self.state, self._most[worker.name]
        runs, within_runtime = [], 0
        for job in state.jobs.running():
            if job.truth is None or (ticket := job.ticket) is None or ticket.cancel_asked:
                continue
            is_placed = job.truth.node == worker.name or job.id in worker.jobs
            beating = state.ledger.beating(job.key)[-1:]
            runs += [run for run in beating if is_placed or run.node == worker.name]
            within_runtime += is_placed and seen < job.since + (ticket.spec.runtime or 0)
        at_once = max((sum(x.start <= run.start < x.last for x in runs) for run in runs), default=0)
        # Where a job may take less than one of the amount, a count of jobs proves nothing.
        most = worker.allocated or math.inf
        if capacity < at_once <= most and state.calm.holds:
            return Happened(min(run.began_after for run in runs) - SILENCE)
        return Lasts(SILENCE) if capacity < within_runtime <= most and not runs else LASTS
