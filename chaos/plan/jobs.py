"""The workload's jobs, drawn from the seed."""

from collections.abc import Iterator
from typing import NamedTuple

from chaos.plan.timeline import stream
from chaos.spec.workload import Fate, Workload


class PlannedJob(NamedTuple):
    gap: float
    """Seconds after the job before."""
    runtime: float
    fate: Fate
    delay: float
    """Until the cancel, or from the hold to the release."""


def planned_jobs(workload: Workload, seed: int) -> Iterator[PlannedJob]:
    random, mix = stream(seed, "workload"), workload.ops
    fates: list[Fate] = ["cancel", "hold", "fail", "finish"]
    odds = [mix.cancel, mix.hold, mix.fail, max(0.0, 1 - mix.cancel - mix.hold - mix.fail)]
    while workload.rate:
        gap = random.uniform(0.2, 1.8) / workload.rate
        runtime = workload.runtime.draw(random).low
        (fate,) = random.choices(fates, odds)
        delay = random.uniform(0, runtime * 0.7) if fate == "cancel" else random.uniform(0.5, 2)
        yield PlannedJob(gap, runtime, fate, delay)
