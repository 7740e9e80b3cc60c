"""This module draws the workload's jobs from the seed."""

from collections.abc import Iterator, Mapping
from random import Random
from typing import NamedTuple

from chaos.history.events import JobSpec
from chaos.history.ledger import SILENCE
from chaos.plan.timeline import stream
from chaos.spec.kinds import PLAIN
from chaos.spec.scenario import Scenario
from chaos.spec.target import Target
from chaos.spec.workload import Fate, Workload

_POLLS = 4
"""Three polls see a job before a request, after it, and past the grace. One more is spare."""


class PlannedJob(NamedTuple):
    gap: float
    """The job is submitted this many seconds after the one before."""
    spec: JobSpec
    fate: Fate
    delay: float
    """This is the time before a cancel, from a hold to its release, or of an endless job's life."""


def lasting(scenario: Scenario) -> dict[str, float]:
    """Returns, by fate, how long a job must outlast our request to show if that was ignored."""
    target, checks = scenario.target, scenario.checks
    graces = {
        fate: [checks.grace("operations")] if checks.settings("operations") else []
        for fate in ("cancel", "hold")
    }
    if target.has_ledger and checks.settings("outcome"):
        graces["cancel"].append(checks.grace("outcome"))
    entries = target.observe.entries("jobs") or target.observe.entries("job")
    every = max((entry.every for entry in entries), default=SILENCE)
    return {
        fate: max(judged_by) + _POLLS * every
        for fate, judged_by in graces.items()
        if judged_by and fate in target.operations and "running" in target.applies_to(fate)
    }


def planned_jobs(
    workload: Workload, seed: int, lasting: Mapping[str, float], target: Target | None = None
) -> Iterator[PlannedJob]:
    """Yields the jobs. Kinds are drawn apart, so adding some keeps a seed's gaps and plain jobs."""
    random, odds = stream(seed, "kinds"), workload.kinds or {PLAIN: 1.0}
    for job in _plain_jobs(workload, seed, lasting):
        (name,) = random.choices(list(odds), list(odds.values()))
        yield job if name == PLAIN or not target else _of_kind(job, name, target, workload, random)


def _of_kind(
    job: PlannedJob, name: str, target: Target, workload: Workload, random: Random
) -> PlannedJob:
    kind = target.kind(name)
    runtime = (kind.runtime or workload.runtime).draw(random).low
    if kind.is_family or kind.service:
        spec = JobSpec(None if kind.service else runtime, kind=name)
        return PlannedJob(job.gap, spec, "finish", kind.lifetime.draw(random).low)
    if job.fate in ("cancel", "hold"):
        runtime = max(runtime, job.spec.runtime or 0)
    fails = job.spec.fails and target.operations_for(name)["submit"].can_fail_jobs
    return job._replace(spec=JobSpec(runtime, fails, kind=name))


def _plain_jobs(
    workload: Workload, seed: int, lasting: Mapping[str, float]
) -> Iterator[PlannedJob]:
    random, mix = stream(seed, "workload"), workload.ops
    fates: list[Fate] = ["cancel", "hold", "fail", "finish"]
    odds = [mix.cancel, mix.hold, mix.fail, max(0.0, 1 - mix.cancel - mix.hold - mix.fail)]
    while workload.rate:
        gap = random.uniform(0.2, 1.8) / workload.rate
        runtime = workload.runtime.draw(random).low
        (fate,) = random.choices(fates, odds)
        delay = random.uniform(0, runtime * 0.7) if fate == "cancel" else random.uniform(0.5, 2)
        if fate in lasting:
            needed = lasting[fate] + delay if fate == "cancel" else lasting[fate]
            runtime = max(runtime, round(needed, 3))
        yield PlannedJob(gap, JobSpec(runtime, fails=fate == "fail"), fate, delay)
