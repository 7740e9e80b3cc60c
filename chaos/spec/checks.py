"""The settings of checks, as targets and experiments write them."""

from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import msgspec

from chaos.spec.model import Keyed, Model, fields
from chaos.spec.patterns import Expression, Regex
from chaos.spec.units import Seconds, Share

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


class Immediate(Model):
    """A safety check, which holds at all times."""


class Graced(Model):
    grace: Annotated[Seconds, "How much calm time the cluster has to put it right."] = Seconds(30)


class Allowance(Model):
    at_most: Annotated[int, "The most tasks that the group may have."]
    reason: Annotated[str, "Why that many are no leak."]


class LeakSettings(Model):
    grace: Annotated[Seconds, "How long extra tasks may take to end."] = Seconds(10)
    allow: Annotated[dict[str, Allowance], "Limits for task groups, by glob."] = {}


class VanishedSettings(Graced):
    need: Annotated[
        dict[str, list[str] | dict[str, int]],
        "For each role, node or group: globs over task groups, or globs with counts.",
    ] = {}


class DoubleRunSettings(Model):
    at_most: Annotated[int | None, "The most times that a job may start."] = None


class SingleLeaderSettings(Model):
    grace: Annotated[Seconds, "How long a deposed leader may go on claiming."] = Seconds(0)


class GrowthSettings(Model):
    rounds: Annotated[int, "How many rises in a row make a finding."] = 5
    memory: Annotated[Share, "The least rise of memory over those rounds."] = Share(0.25)
    metrics: Annotated[list[str], "Globs over the metrics that should stay level."] = []


class LogSettings(Model):
    forbid: Annotated[list[Regex], "Lines that no node may log."] = []


class Rule(Model):
    never: Annotated[Expression, "JMESPath over jobs, workers and metrics that selects nothing."]
    for_: Annotated[Seconds, "How much calm time it may select something for."] = Seconds(0)


class PluginSettings(Graced):
    options: Annotated[dict[str, Any], "Passed to the check's constructor."] = {}


SETTINGS: dict[str, type[Model]] = {
    "stuck-running": Graced,
    "completing-leftovers": Graced,
    "leak": LeakSettings,
    "vanished-task": VanishedSettings,
    "divergence": Graced,
    "lost-job": Graced,
    "id-reuse": Immediate,
    "double-run": DoubleRunSettings,
    "state-regression": Immediate,
    "single-leader": SingleLeaderSettings,
    "allocation-leak": Graced,
    "progress": Graced,
    "operations": Graced,
    "lineage": Immediate,
    "crash": Immediate,
    "unresponsive": Graced,
    "growth": GrowthSettings,
    "log": LogSettings,
}


@cache
def plugins() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    found = entry_points(group="schedchaos.checks")
    return {entry.name: entry for entry in found if entry.name not in Checks.TYPES}


class Checks(Keyed):
    """By name: settings, true for the defaults, or false for off."""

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
        """The settings in force, or None for a check that is off."""
        setting = self.get(name, True)
        if setting is False:
            return None
        if name == "rules":
            rules = {} if setting is True else setting
            return {title: rule for title, rule in rules.items() if isinstance(rule, Rule)}
        return SETTINGS.get(name, PluginSettings)() if setting is True else setting


_M = TypeVar("_M", bound=Model)


def overlay(base: _M, over: _M) -> _M:
    """`base`, with whatever `over` sets."""
    changes = {
        field.name: getattr(over, field.name)
        for key, field in fields(type(over)).items()
        if over.where.has(key) or not field.default or getattr(over, field.name) != field.default()
    }
    return msgspec.structs.replace(base, **changes)
