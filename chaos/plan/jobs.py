"""The workload's jobs, drawn from the seed."""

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
"""To see the job, to see it after the request, and to see it past the grace, with one to spare."""


class PlannedJob(NamedTuple):
    gap: float
    """Seconds after the job before."""
    spec: JobSpec
    fate: Fate
    delay: float
    """Until the cancel, or from the hold to the release. Or the life of a service."""


def lasting(scenario: Scenario) -> dict[str, float]:
    """By fate, how long a job must go on after our request to show whether that was ignored."""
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
    """Kinds have a stream of their own, so a seed keeps its gaps and its plain jobs."""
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
