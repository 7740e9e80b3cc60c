"""This module shows how the times of recovery fare from night to night."""

from collections import defaultdict
from statistics import median
from typing import NamedTuple

from chaos.history.result import Milestone, Times
from chaos.report.pages.trends import IndexedRun, systems


class Nightly(NamedTuple):
    times: Times
    """The median is that of the runs' medians."""
    link: str
    """This links to the run that most often never got there, or else to the slowest."""


RecoveryTrend = dict[Milestone, list[Nightly | None]]


def recovery_trends(nights: list[list[IndexedRun]]) -> dict[tuple[str, str], RecoveryTrend]:
    """Returns the trends by target and kind of fault, with a place for each night."""
    seen: dict[tuple[str, str], dict[Milestone, list[list[tuple[Times, str]]]]] = defaultdict(
        lambda: defaultdict(lambda: [[] for _ in nights])
    )
    system_of = systems(nights)
    for number, night in enumerate(nights):
        for run, result in ((run, run.result) for run in night if run.result):
            system = system_of(result)
            for kind, row in result.recovery.items():
                for milestone, times in row.items():
                    if times.count or times.unreached:
                        seen[system, kind][milestone][number].append((times, run.link))
    return {
        key: {milestone: list(map(_summed, runs)) for milestone, runs in row.items()}
        for key, row in sorted(seen.items())
    }


def _summed(runs: list[tuple[Times, str]]) -> Nightly | None:
    if not runs:
        return None
    *_, link = max((times.unreached, times.worst or 0, link) for times, link in runs)
    summed = Times(unreached=sum(times.unreached for times, _ in runs))
    if reached := [times for times, _ in runs if times.count]:
        summed.count = sum(times.count for times in reached)
        summed.median = median(times.median or 0 for times in reached)
        summed.worst = max(times.worst or 0 for times in reached)
    return Nightly(summed, link and f"{link}#recovery")
