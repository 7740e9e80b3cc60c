"""This module models the `checks` of a target or an experiment."""

from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from chaos.spec.catalog import CATALOG
from chaos.spec.model import Keyed, Model, fields
from chaos.spec.settings import PluginSettings, Rule

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

SETTINGS = {name: check.settings for name, check in CATALOG.items()}


@cache
def plugins() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    found = entry_points(group="schedchaos.checks")
    return {entry.name: entry for entry in found if entry.name not in Checks.TYPES}


class Checks(Keyed):
    """Maps each check's name to its settings, to true for the defaults, or to false for off."""

    NOUN = "check"
    TYPES = {name: model | bool for name, model in SETTINGS.items()} | {
        "rules": dict[str, Rule | bool] | bool
    }

    @classmethod
    def others(cls) -> dict[str, Any]:
        return dict.fromkeys(plugins(), PluginSettings | bool)

    def overlaid(self, over: "Checks") -> "Checks":
        merged = Checks(self)
        for name, setting in over.items():
            base = merged.get(name)
            if isinstance(base, dict) and isinstance(setting, dict):
                # `true` keeps a rule as it is.
                merged[name] = base | {
                    title: rule for title, rule in setting.items() if rule is not True
                }
            elif isinstance(base, Model) and isinstance(setting, Model):
                merged[name] = overlay(base, setting)
            elif setting is not True or not base:
                merged[name] = setting
        return merged

    def settings(self, name: str) -> Any:
        """Returns the settings in force, or None for a check that is off."""
        setting = self.get(name, True)
        if setting is False:
            return None
        if name == "rules":
            rules = {} if setting is True else setting
            return {title: rule for title, rule in rules.items() if isinstance(rule, Rule)}
        return SETTINGS.get(name, PluginSettings)() if setting is True else setting

    def grace(self, name: str) -> float:
        """Returns a check's grace, or its default grace if the check is off."""
        grace = (self.settings(name) or Checks().settings(name)).grace
        # `outcome` has no grace of its own unless one is written.
        return self.grace("stuck-running") if grace is None else float(grace)


_M = TypeVar("_M", bound=Model)


def overlay(base: _M, over: _M) -> _M:
    """Returns a copy of `base` with every value that `over` sets."""
    changes = {
        field.name: getattr(over, field.name)
        for key, field in fields(type(over)).items()
        if over.where.has(key) or not field.default or getattr(over, field.name) != field.default()
    }
    return msgspec.structs.replace(base, **changes)
