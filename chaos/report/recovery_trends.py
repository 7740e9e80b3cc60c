"""How the times of recovery fare from night to night."""

from collections import defaultdict
from statistics import median
from typing import NamedTuple

from chaos.history.result import Milestone, Times
from chaos.report.trends import IndexedRun, systems


class Nightly(NamedTuple):
    median: float
    """Of the runs' medians."""
    worst: float
    link: str
    """To the run with the worst time."""


RecoveryTrend = dict[Milestone, list[Nightly | None]]


def recovery_trends(nights: list[list[IndexedRun]]) -> dict[tuple[str, str], RecoveryTrend]:
    """By target and kind of fault, with a place for each night."""
    seen: dict[tuple[str, str], dict[Milestone, list[list[tuple[Times, str]]]]] = defaultdict(
        lambda: defaultdict(lambda: [[] for _ in nights])
    )
    system_of = systems(nights)
    for number, night in enumerate(nights):
        for run, result in ((run, run.result) for run in night if run.result):
            system = system_of(result)
            for kind, row in result.recovery.items():
                for milestone, times in row.items():
                    if times.count:
                        seen[system, kind][milestone][number].append((times, run.link))
    return {
        key: {milestone: list(map(_summed, runs)) for milestone, runs in row.items()}
        for key, row in sorted(seen.items())
    }


def _summed(runs: list[tuple[Times, str]]) -> Nightly | None:
    if not runs:
        return None
    worst, link = max((times.worst or 0, link) for times, link in runs)
    return Nightly(
        median(times.median or 0 for times, _ in runs), worst, link and f"{link}#recovery"
    )
