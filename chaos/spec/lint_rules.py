"""This module finds rules that look for what the data never holds, and so would always pass."""

from collections.abc import Iterable

from chaos.spec import topics
from chaos.spec.problems import Problems
from chaos.spec.settings import Rule
from chaos.spec.shape_search import ShapeSearch
from chaos.spec.shapes import (
    ANYTHING,
    NULL,
    SCALAR,
    Record,
    Shape,
    Vocabulary,
    list_of,
    one_of,
    when_true,
)
from chaos.spec.target import Target


def lint_rules(rules: Iterable[Rule], target: Target, problems: Problems) -> None:
    """Reports a mistake as an error if it keeps its rule from firing, and else as a warning."""
    for rule in rules:
        where, search = rule.where.at("never"), ShapeSearch()
        for trap in rule.never.traps():
            problems.warn(where, trap)
        try:
            can_fire = when_true(search.visit(rule.never.tree, _cluster(target)))
        except RecursionError:
            continue
        for mistake in dict.fromkeys(search.mistakes):
            if can_fire:
                problems.warn(where, mistake)
            else:
                problems.add(where, f"this rule can never fire: {mistake}")


def _cluster(target: Target) -> Shape:
    """Returns the shape of the data that a rule is evaluated on."""
    workers = list_of(
        _row(
            target,
            topics.WORKERS,
            "field of a worker:",
            _scalars("name", "allocated")
            | _states(target, topics.WORKERS)
            | {"jobs": list_of(SCALAR)},
        )
    )
    run = _scalars("job", "node", "started_at", "heard_at", "finished")
    runs = list_of((Record("field of a run:", run),))
    keys = {
        "leader": one_of(Vocabulary("node", tuple(target.nodes))) + NULL,
        "jobs": list_of(_job(target, workers, runs)),
        "workers": workers,
        "metrics": _by_node(target, (Record("metric", {}, other_keys=SCALAR),)),
        "ledger": runs,
    }
    return (Record("key", keys),)


def _job(target: Target, workers: Shape, runs: Shape) -> Shape:
    attempt = _states(target, topics.JOBS) | _scalars("node", "attempt", "retries")
    row, noun = _scalars("id", "name") | attempt, "field of a job:"
    views = _by_node(target, _row(target, topics.JOBS, noun, row))
    transitions = list_of((Record("field of a transition:", _scalars("at") | attempt),))
    # The target's own fields replace these two, and an adapter's fields may have any name.
    history = {
        name: ANYTHING if _has_adapter(target, topics.JOBS) or target.maps("jobs", name) else shape
        for name, shape in (("transitions", transitions), ("runs", runs))
    }
    return _row(target, topics.JOBS, noun, row | {"views": views, "workers": workers} | history)


def _row(target: Target, topic: topics.Topic, noun: str, ours: dict[str, Shape]) -> Shape:
    entries = target.observe.entries(topic.name)
    own = {name: ANYTHING for entry in entries for name in entry.named_fields}
    return (Record(noun, own | ours, ANYTHING if _has_adapter(target, topic) else ()),)


def _states(target: Target, topic: topics.Topic) -> dict[str, Shape]:
    entries = target.observe.entries(topic.name)
    meanings = {raw: state for entry in entries for raw, state in entry.states.items()}
    state = one_of(Vocabulary("state", (*topic.states, "unknown"), meanings))
    if not entries or not all(entry.states for entry in entries):
        return {"state": state, "raw": SCALAR}
    raws = {meaning: raw for raw, meaning in meanings.items()}
    return {"state": state, "raw": one_of(Vocabulary("raw state", tuple(meanings), raws))}


def _has_adapter(target: Target, topic: topics.Topic) -> bool:
    return any(entry.adapter for entry in target.observe.entries(topic.name))


def _by_node(target: Target, value: Shape) -> Shape:
    return (Record("node", dict.fromkeys(target.nodes, value)),)


def _scalars(*names: str) -> dict[str, Shape]:
    return dict.fromkeys(names, SCALAR)
