"""Goroutines, threads or tasks pile up in one process."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

import msgspec

from chaos.checks.invariants.base import Invariant
from chaos.checks.invariants.rises import Rises
from chaos.checks.invariants.staircase import Staircase
from chaos.checks.symptoms.symptom import FORBIDDEN, Gone, Symptom
from chaos.history.events import FaultBegan, QuietBegan, QuietEnded, TaskGroups, TasksPoll
from chaos.history.nodes import NEVER
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks
from chaos.spec.text import plural

DUMPS = 3
"""A quiet point takes each group's least count over at least this many dumps."""
_LEAP = 10
"""A pool may grow once, but not by this factor: many leaks between two settles are one rise."""
_TRAIL = 12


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

    def is_within(self, other: "_Point", group: str) -> bool:
        """The group is no larger than it was there, and is parked nowhere new."""
        return self.counts[group] <= other.counts.get(group, 0) and all(
            (group, frame) in other.frames for frame in self.parked[group] if frame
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


def _rise(
    series: _Series, group: str, count: int, parked: dict[str, int]
) -> tuple[list[int], list[str]]:
    """The group's counts if it has leaked since the last quiet point, and its new frames."""
    counts = series.counts.get(group, [0])
    if count <= counts[-1]:
        return [], []
    novel = [frame for frame in parked if frame and (group, frame) not in series.frames]
    leaks = novel or len(counts) > 1 or count >= _LEAP * max(counts[-1], 1)
    return [*counts, count] if leaks else [], novel


def _stray(
    series: _Series, group: str, count: int, parked: dict[str, int]
) -> tuple[list[int], list[str]]:
    """The same against an earlier life or term, whose pools may have had other sizes."""
    counts, novel = _rise(series, group, count, parked)
    return (counts[-2:], novel) if novel and counts[-2] else ([], [])


def _before(leak: Symptom) -> int:
    counts: list[int] = (leak.evidence or {})["counts"]
    return counts[-2:][0]


class Leak(Invariant):
    EVENTS = (QuietBegan, QuietEnded, TasksPoll, FaultBegan)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._points: dict[str, _Point] = {}
        self._series: dict[str, _Series] = {}
        self._by_role: dict[tuple[str, str], _Series] = {}
        self._first: dict[tuple[str, str], tuple[int, list[_Point]]] = {}
        """By node and role, the node's life and the quiet points whose sizes it may regain."""
        self._epochs: dict[str, tuple[int, int]] = {}
        self._staircases: dict[tuple[str, str], Staircase] = {}
        """By node and role, since a leak with each takeover spans many terms."""
        self._compared: set[str] = set()
        self._rises: dict[str, Rises] = {}
        self._leaked: dict[tuple[str, str], int] = {}
        """By node and group, the count before its first leak."""

    def carry_over(self, earlier: "Leak") -> None:
        super().carry_over(earlier)
        self._compared = earlier._compared

    def note(self) -> str:
        alone = [node for node in self.state.target.observed("tasks") if node not in self._compared]
        return f"not compared: {', '.join(alone)}" if alone else ""

    def see(
        self, event: QuietBegan | QuietEnded | TasksPoll | FaultBegan, changes: Changes
    ) -> Iterator[Symptom | Gone]:
        state = self.state
        if isinstance(event, FaultBegan):
            for staircase in self._staircases.values():
                staircase.end_interval()
        elif isinstance(event, QuietBegan):
            self._points = {}
            self._epochs = {name: self._epoch(name) for name in state.nodes}
        elif isinstance(event, QuietEnded):
            for node, point in self._usable():
                for group, symptom in self._leaks(node, point).items():
                    self._staircase(node).forget(group)
                    self._leaked.setdefault((node, group), _before(symptom))
                    yield symptom
                self._remember(node, point)
                self._staircase(node).rest(point.counts)
            self._points = {}
        elif state.read_at(event.node, "tasks") >= event.start:
            self._dumped(event)
            yield from self._ended(event.node)

    def _ended(self, node: str) -> Iterator[Gone]:
        tasks = self.state.nodes[node].tasks
        for (leaker, group), before in list(self._leaked.items()):
            if leaker == node and sum(tasks.get(group, {}).values()) <= before:
                del self._leaked[node, group]
                yield Gone(node, f"tasks {group}")

    def _dumped(self, poll: TasksPoll) -> None:
        state, point = self.state, _Point.of(self.state.nodes[poll.node].tasks)
        node = state.nodes[poll.node]
        if poll.node not in self._rises or self._rises[poll.node].life != node.life:
            self._rises[poll.node] = Rises(node.life)
        self._rises[poll.node].add(poll.t, point.counts)
        quiet = state.quiet_since is not None and poll.start >= state.quiet_since
        if quiet:
            earlier = self._points.get(poll.node)
            self._points[poll.node] = earlier.least(point) if earlier else point
        if (quiet or state.ready) and (
            state.leader or poll.node not in state.authority.election.candidates
        ):
            self._staircase(poll.node).add(point.counts)

    def _staircase(self, node: str) -> Staircase:
        key, life = (node, self.state.role(node)), self.state.nodes[node].life
        if key not in self._staircases or self._staircases[key].life != life:
            self._staircases[key] = Staircase(life)
        return self._staircases[key]

    def suspicions(self) -> Iterator[str]:
        """Keeps a quiet point open for the grace, so that slow tasks can end."""
        since = self.state.quiet_since
        for node, point in self._usable():
            if since is not None and self.state.read_at(node, "tasks") - since < self.watch.grace:
                yield from (symptom.summary for symptom in self._leaks(node, point).values())

    def wants_a_rest(self) -> bool:
        """Rises with no quiet point between them would count as one, which a pool may make."""
        state = self.state
        for node, rises in self._rises.items():
            rest = self._by_role.get((node, state.role(node)))
            if state.read_at(node, "tasks") == NEVER:
                continue
            if rest is None:
                return True
            for group in state.nodes[node].tasks:
                steps = rises.above(group, rest.counts.get(group, [0])[-1])
                if steps and steps[0][0] < state.nodes[node].last["tasks"].t:
                    return True
        return False

    def _epoch(self, node: str) -> tuple[int, int]:
        return self.state.nodes[node].life, self.state.nodes[node].term

    def _usable(self) -> Iterator[tuple[str, _Point]]:
        for node, point in self._points.items():
            if point.dumps >= DUMPS and self._epochs[node] == self._epoch(node):
                yield node, point

    def _current(self, node: str) -> _Series | None:
        series = self._series.get(node)
        return series if series and series.epoch == self._epoch(node) else None

    def _leaks(self, node: str, point: _Point) -> dict[str, Symptom]:
        series, rise, leaks = self._current(node), _rise, {}
        if series is None:
            series, rise = self._by_role.get((node, self.state.role(node))), _stray
        for group, count in point.counts.items():
            if self._allowed(group, count) or self._only_regains(node, group, point):
                continue
            parked = point.parked[group]
            counts, novel = rise(series, group, count, parked) if series else ([], [])
            if counts := counts or self._staircase(node).steps(group, count):
                before = series.parked.get(group, {}) if series else {}
                gains = {frame: parked[frame] - before.get(frame, 0) for frame in novel or parked}
                frame = max(sorted(gains), key=gains.__getitem__, default="")
                leaks[group] = self._symptom(node, group, frame, counts)
        return leaks

    def _only_regains(self, node: str, group: str, point: _Point) -> bool:
        """As when connections that an outage broke come back one by one.

        A leader keeps what it had as a follower before it first led: a later size could hold a
        leak of its deposal. A follower need not keep what it had as leader.
        """
        firsts = self._firsts(node) or self._firsts(node, if_deposed=True)
        return any(point.is_within(first, group) for first in firsts)

    def _firsts(self, node: str, *, if_deposed: bool = False) -> list[_Point]:
        role = self.state.role(node, if_deposed=if_deposed)
        life, points = self._first.get((node, role), (None, []))
        return points if life == self.state.nodes[node].life else []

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
        rises = self._rises[node].above(group, counts[-2:][0])
        trail = [[at, node, f"{plural(count, 'task')} of {group}"] for at, count in rises]
        evidence = {"counts": counts[-20:], "stack": stack, "trail": trail[:_TRAIL]}
        since, subject = rises[0][0] if rises else None, f"tasks {group}"
        return Symptom(
            node,
            subject,
            group + place,
            summary,
            evidence=evidence,
            since=since,
            lasts=True,
            claim=FORBIDDEN,
        )

    def _remember(self, node: str, point: _Point) -> None:
        role = self.state.role(node)
        if not self._firsts(node):
            firsts = [point, *self._firsts(node, if_deposed=True)]
            self._first[node, role] = self.state.nodes[node].life, firsts
        series = self._current(node)
        if series is None:
            counts = {group: [count] for group, count in point.counts.items()}
            self._series[node] = _Series(self._epoch(node), counts, point.frames, point.parked)
            self._by_role[node, role] = self._series[node]
            return
        self.examined += 1
        self._compared.add(node)
        for group in series.counts | point.counts:
            past, count = series.counts.get(group, [0]), point.counts.get(group, 0)
            if count != past[-1]:
                series.counts[group] = [*past[-20:], count] if count > past[-1] else [count]
        series.frames = series.frames | point.frames  # A copy: the first point keeps its own.
        series.parked = point.parked
