"""This check finds goroutines, threads or tasks that pile up in one process."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

from chaos.checks.invariants.base import Invariant
from chaos.checks.invariants.rises import Rises
from chaos.checks.invariants.staircase import Staircase
from chaos.checks.invariants.task_series import Point, Series
from chaos.checks.symptoms.symptom import FORBIDDEN, Gone, Symptom
from chaos.history.events import Ended, FaultBegan, QuietBegan, QuietEnded, Rebuilt, TasksPoll
from chaos.history.nodes import NEVER
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks
from chaos.spec.text import plural

DUMPS = 3
"""A quiet point takes each group's least count over at least this many dumps."""
_QUICK_RETURN = 3
"""A group that takes more rises to reach its first size may only be passing through it."""
_STARTING = 2.0
"""A process that has gained a new group within this time may still be starting its services."""
_TRAIL, _SPELLED_OUT = 12, 5
_IF_A_POOL = "run for longer, or if it is a pool that refills, give it an `allow` under `leak`"

_Seen = QuietBegan | QuietEnded | TasksPoll | FaultBegan | Rebuilt | Ended


class _Climb(NamedTuple):
    counts: list[int]
    first_size: int
    """The group had this many tasks at first, in the same frames. It is 0 beyond that size."""
    symptom: Symptom


class Leak(Invariant):
    """A climb within a group's first size is a leak or a pool that refills, and so is a doubt.

    The doubt is dropped if the group falls again, or comes back to exactly that size.
    """

    EVENTS = (QuietBegan, QuietEnded, TasksPoll, FaultBegan, Rebuilt, Ended)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._points: dict[str, Point] = {}
        self._epochs: dict[str, tuple[int, int]] = {}
        self._series: dict[tuple[str, str], Series] = {}
        """Each node has its latest series in each role."""
        self._staircases: dict[tuple[str, str], Staircase] = {}
        """Each node has one for each role, since a leak with each takeover spans many terms."""
        self._compared: set[str] = set()
        self._fault_began_at = NEVER
        self._rises: dict[str, Rises] = {}
        self._leaked: dict[tuple[str, str], int] = {}
        """Each node and group that has leaked has its count from before that."""
        self._undecided: dict[tuple[str, int, str], dict[str, _Climb]] = {}
        """Each node, life and role has the groups that have climbed within their first size."""

    def carry_over(self, earlier: "Leak") -> None:
        super().carry_over(earlier)
        self._compared = earlier._compared

    def note(self) -> str:
        alone = [node for node in self.state.target.observed("tasks") if node not in self._compared]
        return f"not compared: {', '.join(alone)}" if alone else ""

    def see(self, event: _Seen, changes: Changes) -> Iterator[Symptom | Gone]:
        state = self.state
        if isinstance(event, FaultBegan):
            self._fault_began_at = event.t
            for staircase in self._staircases.values():
                staircase.end_interval()
        elif isinstance(event, QuietBegan):
            self._points = {}
            self._epochs = {name: self._epoch(name) for name in state.nodes}
        elif isinstance(event, QuietEnded):
            for node, point in self._usable():
                yield from self._judge(node, point)
                self._remember(node, point)
            self._points = {}
        elif isinstance(event, Rebuilt | Ended):
            for climbs in self._undecided.values():
                yield from (climb.symptom for climb in climbs.values())
            self._undecided = {}
        elif state.read_at(event.node, "tasks") >= event.start:
            self._dumped(event)
            yield from self._ended(event.node)

    def suspicions(self) -> Iterator[str]:
        """Keeps a quiet point open for the grace, so that slow tasks can end or start."""
        since = self.state.quiet_since
        for node, point in self._usable():
            read_at = self.state.read_at(node, "tasks")
            if since is None or read_at - since >= self.watch.grace:
                continue
            yield from (climb.symptom.summary for _, climb in self._climbs(node, point))
            is_first = self._continued(node) is None
            if is_first and read_at - self._rises[node].newest_group_at < _STARTING:
                yield f"{node} is still starting new tasks"

    def wants_a_rest(self) -> bool:
        """Rises with no quiet point between them would count as one, which a pool may make."""
        state = self.state
        for node, rises in self._rises.items():
            series = self._series.get((node, state.role(node)))
            if state.read_at(node, "tasks") == NEVER:
                continue
            if series is None:
                return True
            for group in state.nodes[node].tasks:
                steps = rises.above(group, series.count(group))
                if steps and steps[0][0] < state.nodes[node].last["tasks"].t:
                    return True
        return False

    def _dumped(self, poll: TasksPoll) -> None:
        state, point = self.state, Point.of(self.state.nodes[poll.node].tasks)
        node = state.nodes[poll.node]
        if poll.node not in self._rises or self._rises[poll.node].life != node.life:
            self._rises[poll.node] = Rises(node.life)
        self._rises[poll.node].add(poll.t, point.counts)
        if (series := self._continued(poll.node)) and self._is_taking_over(poll.node):
            series.adopt_new_groups(point)
        quiet = state.quiet_since is not None and poll.start >= state.quiet_since
        if quiet:
            earlier = self._points.get(poll.node)
            self._points[poll.node] = earlier.least(point) if earlier else point
        if (quiet or state.ready) and (
            state.leader or poll.node not in state.authority.election.candidates
        ):
            self._staircase(poll.node).add(point.counts)

    def _is_taking_over(self, node: str) -> bool:
        """A new leader has the grace to start its services, unless a fault comes first."""
        election = self.state.authority.election_of(node)
        if not election or len(election.leaders) < 2:
            return False
        since, leader = election.leaders[-1]
        is_recent = self.state.now - since < self.watch.grace
        return leader == node and is_recent and self._fault_began_at <= since

    def _ended(self, node: str) -> Iterator[Gone]:
        tasks = self.state.nodes[node].tasks
        for (leaker, group), before in list(self._leaked.items()):
            if leaker == node and sum(tasks.get(group, {}).values()) <= before:
                del self._leaked[node, group]
                yield Gone(node, f"tasks {group}")

    def _judge(self, node: str, point: Point) -> Iterator[Symptom]:
        key = node, self.state.nodes[node].life, self.state.role(node)
        undecided = self._undecided.pop(key, {})
        for group, climb in self._climbs(node, point):
            if climb.first_size:
                undecided[group] = climb
            else:
                undecided.pop(group, None)
                self._staircase(node).forget(group)
                self._leaked.setdefault((node, group), climb.counts[-2])
                yield climb.symptom
        for group, climb in undecided.items():
            before, count = self._series[node, key[2]].count(group), point.counts.get(group, 0)
            is_quick = len(climb.counts) - 1 <= _QUICK_RETURN
            is_back = count == climb.first_size and (is_quick or count == before)
            if count >= before and not is_back:
                self._undecided.setdefault(key, {})[group] = climb

    def _climbs(self, node: str, point: Point) -> Iterator[tuple[str, _Climb]]:
        series = self._series.get((node, self.state.role(node))) or Series(0, 0, Point.of({}), ())
        is_continued = self._continued(node) is not None
        for group, count in point.counts.items():
            counts = series.climb(group, point, is_continued=is_continued)
            counts = counts or self._staircase(node).steps(group, count)
            if counts and not self._is_allowed(group, count):
                size = self._first_size(node, group, point)
                frame = series.likeliest_frame(group, point)
                yield group, _Climb(counts, size, self._symptom(node, group, frame, counts, size))

    def _first_size(self, node: str, group: str, point: Point) -> int:
        sizes = [
            origin.counts.get(group, 0)
            for origin in self._origins(node)
            if not point.frames_beyond(origin.frames, group)
        ]
        return min((size for size in sizes if size >= point.counts[group]), default=0)

    def _origins(self, node: str, *, if_deposed: bool = False) -> Sequence[Point]:
        series = self._series.get((node, self.state.role(node, if_deposed=if_deposed)))
        return series.origins if series and series.life == self.state.nodes[node].life else ()

    def _remember(self, node: str, point: Point) -> None:
        self._staircase(node).rest(point.counts)
        if series := self._continued(node):
            series.add(point)
            self.examined += 1
            self._compared.add(node)
        else:
            # A leader keeps what it had before it first led. A later size could hold a leak.
            origins = self._origins(node) or [point, *self._origins(node, if_deposed=True)]
            self._series[node, self.state.role(node)] = Series(*self._epoch(node), point, origins)

    def _continued(self, node: str) -> Series | None:
        series = self._series.get((node, self.state.role(node)))
        return series if series and (series.life, series.term) == self._epoch(node) else None

    def _staircase(self, node: str) -> Staircase:
        key, life = (node, self.state.role(node)), self.state.nodes[node].life
        if key not in self._staircases or self._staircases[key].life != life:
            self._staircases[key] = Staircase(life)
        return self._staircases[key]

    def _epoch(self, node: str) -> tuple[int, int]:
        return self.state.nodes[node].life, self.state.nodes[node].term

    def _usable(self) -> Iterator[tuple[str, Point]]:
        for node, point in self._points.items():
            if point.dumps >= DUMPS and self._epochs[node] == self._epoch(node):
                yield node, point

    def _is_allowed(self, group: str, count: int) -> bool:
        return any(
            fnmatchcase(group, glob) and count <= allowance.at_most
            for glob, allowance in self.settings.allow.items()
        )

    def _symptom(self, node: str, group: str, frame: str, counts: list[int], size: int) -> Symptom:
        place = f", parked in {frame}" if frame else ""
        retell = partial(_summary, node, group, place)
        summary = retell(*counts) if len(counts) <= _SPELLED_OUT else retell(counts[0], counts[-1])
        summary += f"; it had {size} at first" if size else ""
        stack = self.state.nodes[node].stacks.get(group, {}).get(frame, "")
        rises = self._rises[node].above(group, counts[-2])
        del rises[_TRAIL - 1 : -1]
        trail = [[at, node, f"{plural(count, 'task')} of {group}"] for at, count in rises]
        return Symptom(
            node,
            f"tasks {group}",
            group + place,
            summary,
            evidence={"counts": [counts[0], *counts[1:][-19:]], "stack": stack, "trail": trail},
            since=rises[0][0] if rises else None,
            claim=FORBIDDEN,
            unstated=_IF_A_POOL if size else "",
            lasts=not size,
            retell=retell,
        )


def _summary(node: str, group: str, place: str, *counts: float) -> str:
    return f"on {node} the tasks of {group} rose from {' to '.join(map(str, counts))}{place}"
