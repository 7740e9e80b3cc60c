"""This module notices when a results folder has led pytest away from the project's settings."""

import os
import tomllib
from pathlib import Path

import pytest

_OPTION = "--schedchaos-results"
_OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_SECTIONS = {"tox.ini": "[pytest]", "setup.cfg": "[tool:pytest]"}


def refuse_a_missed_configuration(config: pytest.Config, folder: str) -> None:
    """Raises UsageError if pytest took the folder for a test path and missed its configuration.

    pytest looks for its configuration before it knows that our option takes a value.
    """
    here, words = config.invocation_params.dir, map(str, config.invocation_params.args)
    is_safe = f"{_OPTION}=" in " ".join([*words, os.environ.get("PYTEST_ADDOPTS", "")])
    if is_safe or config.getoption("inifilename") or not os.path.exists(here / folder):
        return
    tests = [here / each.partition("::")[0] for each in config.getoption("file_or_dir") or []]
    start = Path(os.path.commonpath(map(os.path.abspath, tests or [here])))
    meant = next(filter(None, map(_configuration_in, (start, *start.parents))), None)
    if meant and meant.parent != (config.inipath and config.inipath.parent):
        raise pytest.UsageError(
            f"pytest took {folder} for a path to test, and so did not read {meant}; "
            f"write {_OPTION}={folder}"
        )


def _configuration_in(folder: Path) -> Path | None:
    files = (folder / name for name in (*_OWN_FILES, "pyproject.toml", *_SECTIONS))
    return next((file for file in files if os.path.isfile(file) and _is_pytests(file)), None)


def _is_pytests(file: Path) -> bool:
    if file.name in _OWN_FILES:
        return True
    text = file.read_text(errors="replace")
    if file.name in _SECTIONS:
        return _SECTIONS[file.name] in map(str.strip, text.splitlines())
    try:
        return "pytest" in tomllib.loads(text).get("tool", {})
    except tomllib.TOMLDecodeError:
        return False
