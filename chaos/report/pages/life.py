"""This module lays out a job's life as each node saw it, or a leak's, as bars on one axis."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from chaos.history.ledger import Execution
from chaos.report.pages.sieve import TAIL
from chaos.report.stories.cause import HARNESS, Culprit, Trail
from chaos.report.stories.clusters import Clusters
from chaos.report.wording.words import describe_fault, ended_at
from chaos.spec.steps import JobState

_STATES = frozenset(get_args(JobState))
_FAULT_ROWS, _RUN_ROWS, _LONGEST_PAST = 5, 8, 60.0
_LEAST_OVERLAP = 0.02
"""Two runs that overlapped between two reads are drawn so for this share of the axis."""


class Bar(NamedTuple):
    left: float
    width: float
    """The start and the width are percentages of the axis."""
    kind: str
    text: str
    at: float


class Life(NamedTuple):
    start: float
    end: float
    onset: float
    """The onset is a percentage of the axis."""
    rows: list[tuple[str, list[Bar]]]


def life_of(
    trail: Trail,
    runs: Sequence[Execution],
    clusters: Clusters,
    onset: float,
    until: float,
    cause: Culprit | None = None,
) -> Life | None:
    if all(who == HARNESS for _, who, _ in trail):
        return None
    start, last = min(trail[0][0], onset), trail[-1][0]
    start = min(start, max(cause.at, onset - _LONGEST_PAST)) if cause else start
    # The last view needs some width, even if it came at the very end.
    end = max(until, last + max(last - start, 1) * TAIL)

    def place(t: float) -> float:
        return round(100 * (min(max(t, start), end) - start) / (end - start), 2)

    def bar(begin: float, finish: float, kind: str, text: str) -> Bar:
        # What is over at once is a mark, with its words beside it.
        if finish - begin < 0.1 and kind in ("cause", "fault"):
            finish, kind = end, f"{kind} instant"
        return Bar(place(begin), round(place(finish) - place(begin), 2), kind, text, begin)

    def bars(who: str) -> Iterator[Bar]:
        own = [(at, what) for at, observer, what in trail if observer == who]
        for (at, what), (finish, _) in zip(own, [*own[1:], (end, "")], strict=True):
            yield bar(at, finish, _kind(who, what), what)

    rows = []
    if cause:
        finish = ended_at(cause.fault, end) if cause.fault else cause.until
        rows.append(("likely cause", [bar(cause.at, finish, "cause", cause.text)]))
    faults = [x for x in clusters.faults_during(start, until) if not (cause and cause.fault is x)]
    faults.sort(key=lambda each: max(each.at - onset, onset - ended_at(each, end), 0))
    others = [bar(x.at, ended_at(x, end), "fault", describe_fault(x)) for x in faults]
    apart = len(others) if len(others) <= _FAULT_ROWS else _FAULT_ROWS - 1
    rows += [("fault", [each]) for each in sorted(others[:apart], key=lambda each: each.at)]
    if rest := sorted(others[apart:], key=lambda each: each.at):
        rows.append((f"{len(rest)} more faults", rest))
    runs = [run for run in runs if run.started_at <= until and run.heard_at >= start][-_RUN_ROWS:]
    observers = {who for _, who, _ in trail if not (runs and who == "ledger")}
    for who in sorted(observers, key=lambda who: (who != HARNESS, who == "ledger", who)):
        rows.append(("we asked" if who == HARNESS else who, list(bars(who))))
    for run in runs:
        kind, text = _look_of(run)
        finish = end if "instant" in kind else _end_of(run, runs, (end - start) * _LEAST_OVERLAP)
        rows.append((f"run on {run.node}", [bar(run.started_at, finish, kind, text)]))
    return Life(start, end, place(onset), rows)


def _look_of(run: Execution) -> tuple[str, str]:
    if run.ended:
        return "running run", "ran to its end"
    if run.beats:
        return "running run", "ran, with no end seen"
    return "running instant", "started, and was not heard from again"


def _end_of(run: Execution, runs: Sequence[Execution], least_overlap: float) -> float:
    """The ledger's own order says which runs overlapped, even where the reads' times are equal."""
    beside = (x for x in runs if x is not run and run.start <= x.start < run.last)
    overlaps = [each.started_at + least_overlap for each in beside]
    return max(run.heard_at, run.started_at + least_overlap / 2, *overlaps)


def _kind(who: str, what: str) -> str:
    word = what.partition(" ")[0].rstrip(",")
    if who == HARNESS:
        return "asked instant"
    if who == "ledger":
        return "running instant" if word == "start" else "absent instant"
    return word if word in _STATES else "leaked" if word.isdecimal() else "absent"
