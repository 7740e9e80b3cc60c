"""This module gathers what it takes to run a stored run again."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from chaos.plan.timeline import Plan
from chaos.spec.load import find_target, with_target
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.store.stored import StoredRun


def live_scenario(run: StoredRun, target: str | None, settings: Mapping[str, str]) -> Scenario:
    """Returns the stored experiment on today's target, which may have been fixed since."""
    experiment = run.scenario.experiment
    if (
        target is None
        and os.path.isabs(experiment.target)
        and not os.path.isfile(experiment.target)
    ):
        raise BadInput.saying(f"the run's target was {experiment.target}; give --target FILE")
    return with_target(experiment, find_target(target or experiment.target, Path()), settings)


def plan_as_run(run: StoredRun, speed: int | None = None) -> Plan:
    """Returns a soak's plan, cut to the rounds that took place."""
    plan = msgspec.structs.replace(run.plan, speed=speed or run.plan.speed)
    rounds = run.result().coverage.rounds
    if not plan.rounds or not rounds:
        return plan
    return msgspec.structs.replace(plan, rounds=plan.rounds[:rounds], duration=None)
