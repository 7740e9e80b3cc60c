"""This module loads what a hunt is given to work on."""

import os
from collections.abc import Mapping
from pathlib import Path

from chaos.cluster.choose import make_cluster
from chaos.faults.registry import needs_of
from chaos.hunt.menu import Menu
from chaos.spec import bundled
from chaos.spec.load import bare_scenario, is_experiment, load_scenario
from chaos.spec.problems import BadInput, unknown
from chaos.spec.scenario import Scenario
from chaos.spec.steps import Fault

_SLOW_CHECKS = ("stuck-running", "recovery", "progress")


def scenario_for(name: str, settings: Mapping[str, str], command: str = "hunt") -> Scenario:
    """Of an experiment, only its steps and what it expects of them are left out."""
    path, is_file = Path(name), os.path.isfile(name)
    if (is_file and is_experiment(path)) or (not is_file and name in bundled.experiments()):
        scenario = load_scenario(path if is_file else bundled.experiments()[name], settings)
        title = scenario.experiment.name
        if scenario.experiment.variants:
            raise BadInput.saying(f"{title} has variants; {command} its target, with --set for one")
    elif os.path.exists(name) or name in bundled.targets() or "/" in name or path.suffix:
        scenario = bare_scenario(name, "", settings)
        title = scenario.target.name
    else:
        names = [*bundled.targets(), *bundled.experiments()]
        raise BadInput.saying(unknown("target or experiment", name, names))
    return scenario.changed(
        name=f"{command}-{title}", description="", tags=[], steps=[], expect=None
    )


def menu_for(scenario: Scenario, runtime: str) -> Menu:
    def check(faults: list[Fault]) -> None:
        make_cluster(runtime, scenario, needs_of(faults, scenario.target)).down()

    def can_make(faults: list[Fault]) -> bool:
        try:
            check(faults)
        except BadInput:
            return False
        return True

    soak = scenario.experiment.soak
    check([entry.fault for entry in soak.faults] if soak else [])
    return Menu(scenario, can_make)


def patience_of(scenario: Scenario) -> float:
    """Returns the longest that the system may take to react, going by its own graces."""
    return max(1.0, *map(scenario.checks.grace, _SLOW_CHECKS))
