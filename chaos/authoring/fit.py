"""Whether a target fits its Compose files: a run's own refusals, with nothing started."""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from chaos.cluster.base import from_environment
from chaos.cluster.compose.command import ComposeCommand
from chaos.cluster.compose.project import Project
from chaos.cluster.compose.source import resolve
from chaos.faults.registry import needs_of
from chaos.plan.planner import make_plan
from chaos.spec.placeholders import as_text, fill
from chaos.spec.problems import BadInput, Problem
from chaos.spec.scenario import Scenario

_LACKS_A_VALUE = re.compile(r"required variable|env file .* not found|variable is not set")
_WRONG_ANYWHERE = re.compile(r"yaml: |additional propert", re.IGNORECASE)


class NoCompose(Exception):
    pass


def check_fit(scenario: Scenario) -> list[Problem]:
    """Returns warnings. Raises BadInput for a misfit, and NoCompose if there is none to ask."""
    target, params = scenario.target, _params(scenario)
    files = tuple(scenario.folder / file for file in target.compose)
    try:
        model = _model(files, tuple(target.profiles), tuple(params.items()))
    except BadInput as error:
        if not ComposeCommand().is_installed():
            raise NoCompose from None
        where, said = target.where.at("compose"), error.problems[0].message
        # Files are often validated where a run's secrets are not at hand.
        if _LACKS_A_VALUE.search(said) and not _WRONG_ANYWHERE.search(said):
            return [Problem(where, f"the nodes were not checked. {said}", warning=True)]
        raise BadInput.at(where, said) from None
    needs = needs_of(make_plan(scenario, 0).every_step(), target)
    Project(model, target, needs, dict(os.environ) | params)
    return []


@cache
def _model(
    files: tuple[Path, ...], profiles: tuple[str, ...], params: tuple[tuple[str, str], ...]
) -> Any:
    """The experiments of a folder mostly share one."""
    return resolve(ComposeCommand(), list(files), list(profiles), dict(os.environ) | dict(params))


def _params(scenario: Scenario) -> dict[str, str]:
    """As Compose sees them. One that reads an unset variable is itself unset."""
    params = {}
    for name, value in scenario.params.items():
        with suppress(KeyError):
            params[name.upper()] = as_text(fill(value, from_environment))
    return params
