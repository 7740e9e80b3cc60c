"""A path after one of our options can lead pytest away from the project's configuration."""

import os
from itertools import pairwise
from pathlib import Path

import pytest

_CONFIGURATIONS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")


def refuse_a_missed_configuration(config: pytest.Config, words: list[str]) -> None:
    """pytest looks for its configuration before it knows that our options take a value."""
    here = config.invocation_params.dir
    for option, value in pairwise(words):
        takes_it = option.startswith("--schedchaos-") and "=" not in option
        if not (takes_it and os.path.exists(here / value)) or config.getoption("inifilename"):
            continue
        tests = [here / each.partition("::")[0] for each in config.getoption("file_or_dir") or []]
        meant = _configuration_above(
            Path(os.path.commonpath(map(os.path.abspath, tests or [here])))
        )
        if meant and meant.parent != (config.inipath and config.inipath.parent):
            raise pytest.UsageError(
                f"pytest took {value} for a path to test, and so did not read {meant}; "
                f"write {option}={value}"
            )


def _configuration_above(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        for name in (*_CONFIGURATIONS, *_SHARED_FILES):
            file = folder / name
            if os.path.isfile(file) and (name in _CONFIGURATIONS or _has_a_section(file)):
                return file
    return None


def _has_a_section(file: Path) -> bool:
    lines = file.read_text(errors="replace").splitlines()
    return any(line.startswith(("[pytest]", "[tool:pytest]", "[tool.pytest")) for line in lines)
