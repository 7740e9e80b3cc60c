"""This module finds kinds of job that contradict themselves, or that a target cannot follow."""

import re
from graphlib import CycleError, TopologicalSorter

from chaos.spec.kinds import MAX_CHILDREN, PLAIN, Child, Kind
from chaos.spec.model import fields
from chaos.spec.problems import Problems, Where
from chaos.spec.target import Target

JOB_FIELDS = (
    "name", "seconds", "whole_seconds", "runtime", "exit", "fails", "children", "count", "last",
    "every",
)  # fmt: skip
_TAKEN = (*JOB_FIELDS, "id", "owner", "node", "attempt", "retries", "state", "raw")
_NAME = re.compile(r"\w[\w-]*", re.ASCII)
_CHILD_NAME = re.compile(r"\w[\w.-]*", re.ASCII)
_SHORTEST_PERIOD = 1.0
_PLAIN_KEYS = ("with", "tries", "backoff", "time_limit")


def lint_kinds(target: Target, problems: Problems) -> None:
    for name, kind in target.kinds.items():
        place = target.where.key_at("kinds", name)
        if not _NAME.fullmatch(name) or name.startswith("chaos-"):
            problems.add(place, "a kind's name has letters, digits, _ and -, and is no job's name")
        _shape(name, kind, problems)
        _values(name, kind, target, problems)
        if isinstance(kind.children, dict):
            _dependencies(kind.children, kind.where.at("children"), problems)
        if kind.is_endless and not kind.standing and "cancel" not in target.operations_for(name):
            problems.add(place, f"'{name}' goes on until it is cancelled, so it needs a `cancel`")
        adapted = any(entry.adapter for entry in target.observe.entries("jobs"))
        for field in ["name"] * kind.is_family + ["tick"] * bool(kind.every):
            if target.lists_jobs and not (adapted or target.maps("jobs", field)):
                problems.add(place, f"to follow '{name}', jobs need the field `{field}`")
        is_mute = not (target.lists_jobs or target.observe.job)
        if is_mute and any(child.fails_with for child in kind.tasks.values()):
            problems.add(place, "the ledger cannot show that a child has ended with no run")


def lint_choice(name: str, where: Where, target: Target, problems: Problems) -> None:
    """Checks that `name` is a kind of job that can be submitted."""
    if name != PLAIN and name not in target.kinds:
        # A kind that could not be read has been reported already.
        if not (target.where.has("kinds") and target.where.at("kinds").has(name)):
            problems.unknown(where, "kind of job", name, dict.fromkeys([PLAIN, *target.kinds]))
    elif target.kind(name).standing:
        problems.add(where, f"'{name}' is standing, so it is there without a submit")


def _shape(name: str, kind: Kind, problems: Problems) -> None:
    where = kind.where
    natures = [key for key in ("children", "every") if where.has(key)] + ["service"] * kind.service
    if len(natures) > 1:
        problems.add(where.key_at(natures[1]), "give at most one of children, every and service")
    if kind.every is not None and kind.every < _SHORTEST_PERIOD:
        problems.add(where.at("every"), "ticks are at least 1s apart")
    if kind.standing and kind.every and kind.runtime and kind.runtime.high >= kind.every:
        said = "a standing job's tick must end before the next, or the cluster is never at rest"
        problems.add(where.at("runtime"), said)
    if kind.for_ and not kind.for_.high:
        problems.add(where.at("for"), "with 'for' at zero the job would never get to work")
    for key in ("tries", "time_limit"):
        if getattr(kind, key) is not None and getattr(kind, key) <= 0:
            problems.add(where.at(key), f"'{key}' must be above zero")
    if kind.tries == 1 and any(child.retried for child in kind.tasks.values()):
        problems.add(where.at("tries"), "a child that is `retried` needs at least 2 tries")
    size = len(kind.children) if isinstance(kind.children, dict) else kind.children
    if size is not None and not 0 < size <= MAX_CHILDREN:
        problems.add(where.key_at("children"), f"a job has from 1 to {MAX_CHILDREN:,} children")
    for key in filter(where.has, fields(Kind)):
        if why := _why_not(key, name, kind):
            problems.add(where.key_at(key), f"'{key}' {why}")


def _why_not(key: str, name: str, kind: Kind) -> str:
    if name == PLAIN and key not in _PLAIN_KEYS:
        return "is not for `plain`, which takes only `with`, `tries`, `backoff` and `time_limit`"
    if key in ("tries", "time_limit") and kind.service:
        return "is not for a service, which runs until it is cancelled"
    if key in ("overlap", "standing") and not kind.where.has("every"):
        return "is for a periodic job, which has `every`"
    if key in ("submit", "cancel", "with", "for") and kind.standing:
        return "is not for a standing job, which we neither submit nor cancel"
    if key == "for" and not (kind.service or kind.where.has("every")):
        return "is for a service or a periodic job"
    if key == "runtime" and kind.service:
        return "is not for a service; `for` says when the workload cancels it"
    return ""


def _values(name: str, kind: Kind, target: Target, problems: Problems) -> None:
    kinds = target.kinds if name == PLAIN else [name]
    calls = [call for each in kinds for call in target.operations_for(each).values()]
    for key in kind.with_:
        place = kind.where.key_at("with", key)
        if key in _TAKEN:
            problems.add(place, f"${{job.{key}}} is ours to fill; choose another key")
        elif calls and not any(x.adapter or f"job.{key}" in x.placeholders for x in calls):
            problems.add(place, f"the submit of '{name}' does not use ${{job.{key}}}")


def _dependencies(children: dict[str, Child], where: Where, problems: Problems) -> None:
    for name, child in children.items():
        if not _CHILD_NAME.fullmatch(name):
            problems.add(where.key_at(name), "a child's name has letters, digits and ._- only")
        for key in ("after", "after_any", "fails_with"):
            for index, other in enumerate(getattr(child, key)):
                if other not in children:
                    problems.unknown(child.where.at(key, index), "child", other, children)
                elif key == "after_any" and other in child.after:
                    said = f"'{other}' is under `after` too; keep one of the two"
                    problems.add(child.where.at(key, index), said)
                elif key == "fails_with" and other in (name, *child.after_any):
                    said = "itself" if other == name else f"'{other}', which is under `after_any`"
                    problems.add(child.where.at(key, index), f"a child cannot fail with {said}")
    graph = {name: [*child.after, *child.after_any] for name, child in children.items()}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        said = " after ".join(cycle if len(cycle) < 12 else [*cycle[:9], "...", cycle[-1]])
        first = children[cycle[0]]
        key = "after" if cycle[1] in first.after else "after_any"
        problems.add(first.where.at(key), f"the dependencies go round: {said}")
