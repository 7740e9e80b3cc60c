"""A memory must keep these limits beyond its types, so that a hunt can calculate with it."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any, get_args

import msgspec

from chaos.hunt.knowledge import MOST_MOMENTS, Follower, KnownMoment, Timer, Way
from chaos.hunt.terms import Moment
from chaos.spec.bind import build
from chaos.spec.patterns import Regex
from chaos.spec.problems import BadInput
from chaos.spec.steps import JobState, Step, WorkerState
from chaos.spec.text import one_line
from chaos.spec.workload import Workload
from chaos.store.hunt import Cause

_LARGEST, _DEEPEST = 10**9, 50
_YEARS = range(2000, 2200)


def flaws(value: Any, place: str = "$", depth: int = 0) -> Iterator[str]:
    """Yields each flaw with its place, as msgspec names it. Parts come before the whole."""
    if depth > _DEEPEST:
        yield f"{one_line(place, 60)} is nested too deeply"
    elif isinstance(value, msgspec.Struct):
        for name, part in msgspec.structs.asdict(value).items():
            yield from flaws(part, f"{place}.{name}", depth + 1)
        yield from (f"{place}.{flaw}" for flaw in _own_flaws(value))
    elif isinstance(value, dict):
        # Only steps and workloads have these, and their own rules cover their numbers.
        for name, part in value.items():
            if isinstance(part, dict | list):
                yield from flaws(part, f"{place}.{name}", depth + 1)
    elif isinstance(value, list | tuple):
        for number, part in enumerate(value):
            yield from flaws(part, f"{place}[{number}]", depth + 1)
    elif isinstance(value, int | float) and not 0 <= value <= _LARGEST:
        yield f"{place} must be from 0 to {_LARGEST:,}"


def _own_flaws(value: msgspec.Struct) -> Iterator[str]:
    match value:
        case Moment(kind="log") if not _is_a_pattern(value.what):
            yield "what is not a regular expression"
        case Moment(kind="job" | "view") if value.what not in get_args(JobState):
            yield "what is not a job's state"
        case Moment(kind="view") if value.before not in get_args(JobState):
            yield "before is not a job's state"
        case Moment(kind="worker") if value.what not in get_args(WorkerState):
            yield "what is not a worker's state"
        case KnownMoment():
            yield from _date_flaws("last_seen", value.last_seen)
            if 0 < value.in_calm < 1 / _LARGEST:
                yield "in_calm is too small to be a count"
            if value.followers and not value.followed:
                yield "followed is 0, though there are followers"
        case Follower(gaps=[]):
            yield "gaps is empty"
        case Way(route=()):
            yield "route is empty"
        case Timer(seconds=[]):
            yield "seconds is empty"
        case Cause():
            yield from _cause_flaws(value)


def _cause_flaws(cause: Cause) -> Iterator[str]:
    yield from _date_flaws("checked", cause.checked)
    if not (cause.signatures and all(cause.signatures)):
        yield "signatures is empty, or has an empty one"
    if cause.hits > cause.runs:
        yield "hits is more than runs"
    for name, kind in (("steps", list[Step]), ("workload", Workload)):
        try:
            if (data := getattr(cause, name)) is not None:
                build(kind, data)
        except BadInput as error:
            yield f"{name} cannot be run: {one_line(str(error))}"


def _date_flaws(name: str, text: str) -> Iterator[str]:
    try:
        is_right = not text or datetime.fromisoformat(text).year in _YEARS
    except ValueError:
        is_right = False
    if not is_right:
        yield f"{name} is not a date from {_YEARS[0]} to {_YEARS[-1]}"


@lru_cache(maxsize=2 * MOST_MOMENTS)
def _is_a_pattern(text: str) -> bool:
    """The answer is cached, as a hunt reads its memory again whenever it saves it."""
    try:
        build(Regex, text)
    except BadInput:
        return False
    return True
