"""This module checks that a target fits its Compose files, as a run would, but starts nothing."""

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
    """Returns warnings. Raises BadInput for a misfit, and NoCompose if Compose is not installed."""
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
    """Resolves the Compose model. It is cached, since a folder's experiments mostly share one."""
    return resolve(ComposeCommand(), list(files), list(profiles), dict(os.environ) | dict(params))


def _params(scenario: Scenario) -> dict[str, str]:
    """Returns the params as Compose sees them, without those that read an unset variable."""
    params = {}
    for name, value in scenario.params.items():
        with suppress(KeyError):
            params[name.upper()] = as_text(fill(value, from_environment))
    return params
