"""The registry has every check by name."""

from importlib import import_module
from typing import Any

from chaos.checks.invariants.base import Invariant
from chaos.checks.invariants.custom import Plugin
from chaos.checks.invariants.rules import Rules
from chaos.history.state import State
from chaos.spec.catalog import CATALOG
from chaos.spec.checks import Checks, plugins


def _class_in(module: str) -> Any:
    name = module.title().replace("_", "")
    return getattr(import_module(f"chaos.checks.invariants.{module}"), name)


BUILT_IN: dict[str, type[Invariant]] = {
    name: _class_in(check.module or name.replace("-", "_")) for name, check in CATALOG.items()
}


def check_names() -> list[str]:
    return [*BUILT_IN, "rules", *plugins()]


def create(name: str, state: State, checks: Checks) -> Invariant:
    settings = checks.settings(name)
    if kind := (BUILT_IN | {"rules": Rules}).get(name):
        return kind(settings, state, checks)
    return Plugin(plugins()[name].load()(**settings.options), settings, state, checks)
