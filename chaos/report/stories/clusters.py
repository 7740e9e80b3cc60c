"""A run may have several clusters. What happened on one is no evidence about another."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from chaos.history.result import FaultResult, Result
from chaos.report.wording.words import ended_at

_LOOK_BACK = 200
"""A fault that began more faults ago than this is taken to be over."""


class Lifetime(NamedTuple):
    number: int
    start: float
    end: float
    was_rebuilt: bool


class Clusters:
    def __init__(self, result: Result) -> None:
        self._rebuilds, self._faults = result.rebuilt_at, result.faults
        self._starts = [fault.at for fault in result.faults]
        self._end = max([result.seconds, *(finding.at for finding in result.findings)])

    def at(self, t: float) -> Lifetime:
        edges, number = [0.0, *self._rebuilds, self._end], bisect_left(self._rebuilds, t)
        return Lifetime(number, edges[number], edges[number + 1], number < len(self._rebuilds))

    def count_faults_until(self, t: float) -> int:
        return bisect_right(self._starts, t) - bisect_left(self._starts, self.at(t).start)

    def faults_until(self, t: float) -> list[FaultResult]:
        """Returns the latest faults that began on the cluster of that time."""
        last = bisect_right(self._starts, t)
        return self._faults[last - min(self.count_faults_until(t), _LOOK_BACK) : last]

    def faults_between(self, start: float, end: float) -> list[FaultResult]:
        """Returns the faults that began after the start, and by the end."""
        return self._faults[bisect_right(self._starts, start) : bisect_right(self._starts, end)]

    def faults_during(self, start: float, end: float) -> list[FaultResult]:
        return [fault for fault in self.faults_until(end) if ended_at(fault, end) >= start]
