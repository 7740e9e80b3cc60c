"""This module finds the problems of an experiment, given its target."""

from typing import Any

from chaos.spec.catalog import missing_data
from chaos.spec.checks import Checks
from chaos.spec.experiment import Experiment, Soak
from chaos.spec.lint_steps import MAX_STEPS, StepLinter, expanded_size, lint_workload
from chaos.spec.lint_target import lint_checks
from chaos.spec.problems import Problems, Where
from chaos.spec.promises import Waiver
from chaos.spec.target import Target
from chaos.spec.workload import Workload

MAX_SOAK_FAULTS = 200_000
_MOST_TRIES = 100


def lint_experiment(
    experiment: Experiment, target: Target, problems: Problems, *, needs_steps: bool = True
) -> None:
    where = experiment.where
    _params(experiment.params, where.at("params"), target, problems)
    for name, params in experiment.variants.items():
        _params(params, where.at("variants", name), target, problems)
        if not name.strip():
            problems.add(where.key_at("variants"), "a variant needs a name")
    if needs_steps and not where.has("soak") and where.at("steps").value in ("", [], where.value):
        problems.add(where.key_at("steps"), "an experiment needs `steps` or `soak`")
    if expanded_size(experiment.steps) > MAX_STEPS:
        problems.add(
            where.key_at("steps"), f"these expand to over the limit of {MAX_STEPS:,} steps"
        )
    linter = StepLinter(target, problems)
    if where.has("steps") and problems.any_within(where.at("steps")):
        linter.allow_for_unread(where.at("steps"))
    for step in experiment.every_step():
        linter.step(step)
    if not problems.any_within(where.at("steps")):
        linter.order(experiment.steps)
    if experiment.soak:
        for entry in experiment.soak.faults:
            linter.order([entry.fault])
        _soak(experiment.soak, target, problems)
    if changes := experiment.workload:
        lint_workload(changes.applied_to(Workload(where=changes.where)), target, problems)
    lint_judging(experiment, target, problems)


def _params(params: dict[str, Any], where: Where, target: Target, problems: Problems) -> None:
    for name, value in params.items():
        if name not in target.params:
            problems.unknown(where.key_at(name), "param", name, target.params)
        elif isinstance(value, list | dict):
            problems.add(where.at(name), "a param holds a single value, such as a,b")


def lint_judging(experiment: Experiment, target: Target, problems: Problems) -> None:
    lint_checks(experiment.checks, target, problems)
    checks = target.checks.overlaid(experiment.checks)

    def must_run(where: Where, name: str) -> None:
        if (settings := checks.settings(name)) is None:
            problems.add(where, f"the check '{name}' is off")
        elif lacks := missing_data(name, target, settings):
            problems.add(where, f"the check '{name}' does not apply to this target: it {lacks}")

    for name, setting in experiment.checks.items():
        rules_off = isinstance(setting, dict) and setting and not any(setting.values())
        misread = problems.any_within(experiment.where.at("checks", name))
        if setting is not False and not rules_off and not misread:
            must_run(experiment.where.key_at("checks", name), name)
    _switched_rules(experiment, target, problems)
    if expect := experiment.expect:
        if not (expect.fail or expect.match):
            problems.add(expect.where.at("fail"), "name at least one check that must fail")
        if not 1 <= expect.tries <= _MOST_TRIES:
            problems.add(expect.where.at("tries"), f"tries is from 1 to {_MOST_TRIES}")
        for key, names in (("fail", expect.fail), ("may_fail", expect.may_fail)):
            for index, name in enumerate(names):
                if _is_check(expect.where.at(key, index), name, problems) and key == "fail":
                    must_run(expect.where.at(key, index), name)
    lint_waivers(experiment.waivers, problems)


def lint_waivers(waivers: list[Waiver] | str, problems: Problems) -> None:
    for waiver in waivers:
        if isinstance(waiver, Waiver):
            if waiver.check:
                _is_check(waiver.where.at("check"), waiver.check, problems)
            if not waiver.reason.strip():
                problems.add(waiver.where.at("reason"), "a waiver needs a reason")


def _switched_rules(experiment: Experiment, target: Target, problems: Problems) -> None:
    rules, known = experiment.checks.get("rules"), target.checks.settings("rules") or {}
    if not isinstance(rules, dict):
        return
    for title, rule in rules.items():
        if isinstance(rule, bool) and title not in known:
            where = experiment.where.key_at("checks", "rules", title)
            problems.unknown(where, "rule of the target:", title, known)


def _is_check(where: Where, name: str, problems: Problems) -> bool:
    if name in Checks.TYPES or name in Checks.others():
        return True
    problems.unknown(where, "check", name, Checks.TYPES | Checks.others())
    return False


def _soak(soak: Soak, target: Target, problems: Problems) -> None:
    where = soak.where
    for key in ("duration", "round", "at_once"):
        if not getattr(soak, key).low:
            problems.add(where.at(key), f"'{key}' must be above zero")
    if where.at("faults").value in ("", []) or (
        soak.faults and not any(entry.weight for entry in soak.faults)
    ):
        problems.add(where.key_at("faults"), "a soak needs a fault with a weight above zero")
    gap = max((soak.every.low + soak.every.high) / 2, 0.001)
    if soak.duration.high / min(gap, soak.round.low or 1) * soak.at_once.high > MAX_SOAK_FAULTS:
        problems.add(
            where.key_at(), f"this soak plans over the limit of {MAX_SOAK_FAULTS:,} faults"
        )
    for entry in soak.faults:
        if target.lasts(entry.fault) and not entry.fault.where.has("for"):
            problems.add(entry.fault.where.key_at(), "in a soak this fault needs `for`")
        if spares := target.spares_hit(entry.fault):
            said = f"a soak hits no spare node, and this could hit {', '.join(spares)}"
            problems.add(entry.fault.where.key_at(), said)
