"""A worker holds more than its capacity."""

from collections import Counter
from collections.abc import Iterator

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import Reading, Symptom
from chaos.history.events import WorkersPoll
from chaos.history.nodes import NEVER
from chaos.history.state import Changes

_ROUNDING = 1e-6


class OverCommit(Invariant):
    EVENTS = (WorkersPoll,)

    def see(self, event: WorkersPoll, changes: Changes) -> Iterator[Reading]:
        state, roster, symptoms = self.state, self.state.roster(), []
        running = Counter(job.truth.node for job in state.jobs.running() if job.truth)
        for worker, node, read_at in roster.listed:
            # A worker that is away may show no capacity, and that is for `recovery` to judge.
            if (capacity := worker.capacity) is None or worker.state == "down":
                continue
            held, seen = worker.allocated or len(worker.jobs), read_at
            if held <= capacity and not worker.allocated and running[worker.name] > held:
                held, seen = running[worker.name], min(read_at, state.authority.listed_at)
            self.examined += bool(held) and event.workers is not None
            if held > capacity + _ROUNDING:
                summary = f"{node} shows {held:g} on {worker.name}, whose capacity is {capacity:g}"
                reason = "a worker holds more than its capacity"
                symptoms.append(Symptom(node, f"worker {worker.name}", reason, summary, seen))
        yield Reading("workers", symptoms, known=roster.read_at > NEVER)
