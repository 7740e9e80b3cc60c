"""This check finds memory, descriptors or a metric rising from one quiet point to the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import FORBIDDEN, Symptom
from chaos.history.events import (
    Ended,
    FaultBegan,
    MetricsPoll,
    QuietEnded,
    Rebuilt,
    RoundBegan,
    UsagePoll,
)
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_IDLE = 0.25
"""A step with less than this share of the usual work is too light to show that a rise is over."""
_MORE_ROUNDS = "to tell a leak from a warm-up, give the later rounds as much work as the first"

_Seen = UsagePoll | MetricsPoll | FaultBegan | RoundBegan | QuietEnded | Rebuilt | Ended


class _Point(NamedTuple):
    value: float
    work: tuple[int, int]
    """This counts the jobs that had ended and the faults that had begun. Either may leak."""


@dataclass
class _Series:
    """A series is one quantity of one node, at the quiet points of one life and one term."""

    epoch: tuple[int, int]
    points: list[_Point]


class Growth(Invariant):
    EVENTS = (UsagePoll, MetricsPoll, FaultBegan, RoundBegan, QuietEnded, Rebuilt, Ended)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._least: dict[tuple[str, str], float] = {}
        self._series: dict[tuple[str, str], _Series] = {}
        self._faults, self._is_unloaded = 0, False

    def see(self, event: _Seen, changes: Changes) -> Iterator[Symptom]:
        state = self.state
        if isinstance(event, FaultBegan):
            self._faults += 1
        elif isinstance(event, RoundBegan):
            self._is_unloaded = event.unloaded
        elif isinstance(event, QuietEnded):
            work = state.finished.total(), self._faults
            for (node, name), value in self._least.items():
                # Single jobs fill a pool of processes one by one, which looks just like a leak.
                if not (self._is_unloaded and name == "memory"):
                    yield from self._compare(node, name, _Point(value, work))
            self._least = {}
        elif isinstance(event, Rebuilt | Ended):
            for node, name in list(self._series):
                yield from self._close(node, name)
        elif event.outcome == "ok" and state.quiet_since and event.start >= state.quiet_since:
            for name, value in self._watched(event).items():
                key = (event.node, name)
                self._least[key] = min(value, self._least.get(key, value))

    def _watched(self, poll: UsagePoll | MetricsPoll) -> dict[str, float]:
        if isinstance(poll, UsagePoll):
            return poll.values
        return {
            name: value
            for name, value in self.state.nodes[poll.node].metrics.items()
            if any(fnmatchcase(name, glob) for glob in self.settings.metrics)
        }

    def _compare(self, node: str, name: str, point: _Point) -> Iterator[Symptom]:
        epoch = (self.state.nodes[node].life, self.state.nodes[node].term)
        series = self._series.get((node, name))
        if series is None or series.epoch != epoch:
            yield from self._close(node, name)
            self._series[node, name] = _Series(epoch, [point])
            return
        rounds, points = self.settings.rounds, series.points
        if point.value <= points[-1].value and _follows_little_work(point, points[-1 - rounds :]):
            points.pop()  # The two readings are of one rest.
        points.append(point)
        if len(points) > rounds:
            self.examined += 1
            rise = point.value * self.settings.memory
            when = f"at {rounds} settles in a row"
            for symptom in self._judge(node, name, when, points[-1 - rounds :], rise):
                series.points = [point]
                yield symptom

    def _close(self, node: str, name: str) -> Iterator[Symptom]:
        """Looks for a slow leak, which until its series ends looks like a cache that fills."""
        series = self._series.pop((node, name), None)
        if series is None or name != "memory":
            return
        # The first half is left to warming up.
        late, stretches = series.points[len(series.points) // 2 :], self.settings.rounds + 1
        if len(late) < stretches:
            return
        # Each stretch gives its least, so that a collector's ups and downs do not count.
        edges = [len(late) * n // stretches for n in range(stretches + 1)]
        lows = [min(late[start:end]) for start, end in pairwise(edges)]
        when = f"through its last {len(late)} settles"
        yield from self._judge(node, name, when, lows, lows[-1].value - lows[0].value)

    def _judge(
        self, node: str, name: str, when: str, points: Sequence[_Point], rise: float
    ) -> Iterator[Symptom]:
        """Memory must still be rising at the end, at half the pace that would give `rise`."""
        values = [point.value for point in points]
        if any(after <= before for before, after in pairwise(values)):
            return
        steps = 1
        if name == "memory":
            # Allocators and caches creep, so memory must also rise by a real share.
            if values[-1] <= values[0] * (1 + self.settings.memory):
                return
            # One jump after some creeping is no steady rise: a process more is enough for it.
            jump = max(after - before for before, after in pairwise(values))
            if values[-1] - jump <= values[0] * (1 + self.settings.memory / 4):
                return
            if not (steps := min(_last_steps_at_pace(points, rise / 2), default=0)):
                return
        # A rise that shows only with the early steps counted in may be a cold start.
        is_early = steps > len(points) // 2
        summary = _summary(f"{name} on {node} rose {when}", values[0], values[-1])
        yield Symptom(
            node,
            f"{name} of {node}",
            f"{name.partition('{')[0]} keeps rising",
            summary,
            evidence={"counts": values},
            claim=FORBIDDEN,
            unstated=_MORE_ROUNDS if is_early else "",
            retell=partial(_summary, f"{name} on {node} rose again and again"),
        )


def _summary(what: str, first: float, last: float) -> str:
    return f"{what}, from {first:,.10g} to {last:,.10g}"


def _follows_little_work(point: _Point, earlier: Sequence[_Point]) -> bool:
    measures = zip(earlier[0].work, earlier[-1].work, point.work, strict=True)
    shares = [(now - last) / (last - first) for first, last, now in measures if last > first]
    return bool(shares) and min(shares) * (len(earlier) - 1) < _IDLE


def _last_steps_at_pace(points: Sequence[_Point], rise: float) -> Iterator[int]:
    """Yields the length of each last stretch that gained its share of the rise.

    Each measure has one stretch: the fewest last steps that hold a mean step's worth of it.
    """
    steps = len(points) - 1
    for done in (range(len(points)), *zip(*(point.work for point in points), strict=True)):
        if total := done[-1] - done[0]:
            start = max(n for n in range(steps) if (done[-1] - done[n]) * steps >= total)
            if points[-1].value - points[start].value >= rise * (done[-1] - done[start]) / total:
                yield steps - start
