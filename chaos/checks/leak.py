"""Goroutines, threads or tasks pile up in one process."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

import msgspec

from chaos.checks.base import Invariant, Symptom
from chaos.history.events import QuietBegan, QuietEnded, TaskGroups, TasksPoll
from chaos.history.state import State

DUMPS = 3
"""A quiet point takes each group's least count over at least this many dumps."""
_LEAP = 10
"""A pool may grow once, but not by this factor: many leaks between two settles are one rise."""


class _Point(msgspec.Struct):
    counts: dict[str, int]
    parked: TaskGroups
    """How many tasks were in each frame in every dump."""
    frames: set[tuple[str, str]]
    dumps: int = 1

    @classmethod
    def of(cls, groups: TaskGroups) -> "_Point":
        counts = {group: sum(frames.values()) for group, frames in groups.items()}
        return cls(counts, groups, {(group, frame) for group in groups for frame in groups[group]})

    def least(self, other: "_Point") -> "_Point":
        return _Point(
            _least(self.counts, other.counts),
            {
                group: _least(frames, other.parked.get(group, {}))
                for group, frames in self.parked.items()
            },
            self.frames | other.frames,
            self.dumps + 1,
        )


def _least(one: dict[str, int], other: dict[str, int]) -> dict[str, int]:
    return {key: min(count, other[key]) for key, count in one.items() if key in other}


class _Series(msgspec.Struct):
    """The quiet points of one life and role of one process."""

    epoch: tuple[int, int]
    counts: dict[str, list[int]]
    """For each group, its distinct counts since it last fell."""
    frames: set[tuple[str, str]]
    parked: TaskGroups


class Leak(Invariant):
    NAME = "leak"
    EVENTS = (QuietBegan, QuietEnded, TasksPoll)

    def __init__(self, settings: Any, state: State) -> None:
        super().__init__(settings, state)
        self._points: dict[str, _Point] = {}
        self._series: dict[str, _Series] = {}
        self._epochs: dict[str, tuple[int, int]] = {}
        self.compared: set[str] = set()

    def see(self, event: QuietBegan | QuietEnded | TasksPoll) -> Iterator[Symptom]:
        state = self.state
        if isinstance(event, QuietBegan):
            self._points = {}
            self._epochs = {name: self._epoch(name) for name in state.nodes}
        elif isinstance(event, QuietEnded):
            for node, point in self._usable():
                yield from self._leaks(node, point)
                self._remember(node, point)
            self._points = {}
        elif state.quiet_since is not None and state.read_at(event.node, "tasks") >= max(
            state.quiet_since, event.start
        ):
            point, earlier = _Point.of(state.nodes[event.node].tasks), self._points.get(event.node)
            self._points[event.node] = earlier.least(point) if earlier else point

    def undecided(self) -> Iterator[str]:
        """Keeps a quiet point open for the grace, so that slow tasks can end."""
        since = self.state.quiet_since
        for node, point in self._usable():
            if since is not None and self.state.read_at(node, "tasks") - since < self.watch.grace:
                yield from (symptom.summary for symptom in self._leaks(node, point))

    def _epoch(self, node: str) -> tuple[int, int]:
        return self.state.nodes[node].life, self.state.nodes[node].term

    def _usable(self) -> Iterator[tuple[str, _Point]]:
        for node, point in self._points.items():
            if point.dumps >= DUMPS and self._epochs[node] == self._epoch(node):
                yield node, point

    def _current(self, node: str) -> _Series | None:
        series = self._series.get(node)
        return series if series and series.epoch == self._epoch(node) else None

    def _leaks(self, node: str, point: _Point) -> Iterator[Symptom]:
        series = self._current(node)
        for group, count in point.counts.items() if series else ():
            assert series is not None
            counts = series.counts.get(group, [0])
            if count <= counts[-1] or self._allowed(group, count):
                continue
            parked = point.parked[group]
            novel = [frame for frame in parked if frame and (group, frame) not in series.frames]
            if novel or len(counts) > 1 or count >= _LEAP * max(counts[-1], 1):
                before = series.parked.get(group, {})
                gains = {frame: parked[frame] - before.get(frame, 0) for frame in novel or parked}
                frame = max(sorted(gains), key=gains.__getitem__, default="")
                yield self._symptom(node, group, frame, [*counts, count])

    def _allowed(self, group: str, count: int) -> bool:
        return any(
            fnmatchcase(group, glob) and count <= allowance.at_most
            for glob, allowance in self.settings.allow.items()
        )

    def _symptom(self, node: str, group: str, frame: str, counts: list[int]) -> Symptom:
        place = f", parked in {frame}" if frame else ""
        trend = " to ".join(map(str, counts[-5:]))
        summary = f"on {node} the tasks of {group} rose from {trend}{place}"
        stack = self.state.nodes[node].stacks.get(group, {}).get(frame, "")
        evidence = {"counts": counts[-20:], "stack": stack}
        return Symptom(node, f"tasks {group}", group + place, summary, evidence=evidence)

    def _remember(self, node: str, point: _Point) -> None:
        series = self._current(node)
        if series is None:
            counts = {group: [count] for group, count in point.counts.items()}
            self._series[node] = _Series(self._epoch(node), counts, point.frames, point.parked)
            return
        self.examined += 1
        self.compared.add(node)
        for group in series.counts | point.counts:
            past, count = series.counts.get(group, [0]), point.counts.get(group, 0)
            if count != past[-1]:
                series.counts[group] = [*past[-20:], count] if count > past[-1] else [count]
        series.frames |= point.frames
        series.parked = point.parked
