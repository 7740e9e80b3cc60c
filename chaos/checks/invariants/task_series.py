"""For `leak`, this module follows a process's tasks from one quiet point to the next."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from chaos.checks.invariants.staircase import least_counts
from chaos.history.events import TaskGroups

_LEAP = 10
"""A pool may grow once, but not by this factor: many leaks between two settles are one rise."""
_REMEMBERED = 20


class Point(msgspec.Struct):
    """A point is what the dumps of one quiet point agree on."""

    counts: dict[str, int]
    parked: TaskGroups
    """This counts the tasks that were in each frame in every dump."""
    frames: set[tuple[str, str]]
    """This holds each group and frame that any dump showed."""
    dumps: int = 1

    @classmethod
    def of(cls, groups: TaskGroups) -> "Point":
        counts = {group: sum(frames.values()) for group, frames in groups.items()}
        return cls(counts, groups, {(group, frame) for group in groups for frame in groups[group]})

    def least(self, other: "Point") -> "Point":
        parked = {
            group: least_counts(frames, other.parked.get(group, {}))
            for group, frames in self.parked.items()
        }
        counts = least_counts(self.counts, other.counts)
        return Point(counts, parked, self.frames | other.frames, self.dumps + 1)

    def frames_beyond(self, known: set[tuple[str, str]], group: str) -> list[str]:
        return [frame for frame in self.parked[group] if frame and (group, frame) not in known]


class Series:
    """A series has the quiet points of one process in one role, with no restart between."""

    def __init__(self, life: int, term: int, first: Point, origins: Sequence[Point]) -> None:
        self.life, self.term, self.last = life, term, first
        self.origins = origins
        """These first points of its life show the sizes that a group may come back to."""
        self._frames = set(first.frames)
        self._climbs = {group: [count] for group, count in first.counts.items()}
        """Each group has its distinct counts since it last fell."""

    def add(self, point: Point) -> None:
        for group in self._climbs | point.counts:
            past, count = self._climbs.get(group, [0]), point.counts.get(group, 0)
            if count != past[-1]:
                self._climbs[group] = [*past[-_REMEMBERED:], count] if count > past[-1] else [count]
        self._frames |= point.frames
        self.last = point

    def adopt_new_groups(self, dump: Point) -> None:
        """Takes the groups that no point has had as if the last one had."""
        new = {group: count for group, count in dump.counts.items() if group not in self._climbs}
        parked = {group: dump.parked[group] for group in new}
        self._climbs |= {group: [count] for group, count in new.items()}
        self._frames |= Point.of(parked).frames
        last = self.last
        self.last = replace(last, counts=last.counts | new, parked=last.parked | parked)

    def count(self, group: str) -> int:
        return self.last.counts.get(group, 0)

    def climb(self, group: str, point: Point, *, is_continued: bool) -> list[int]:
        """Returns the group's counts up to this point if they look like a leak, or else none."""
        past, count = self._climbs.get(group, [0]), point.counts[group]
        if count <= past[-1]:
            return []
        is_parked_anew = bool(point.frames_beyond(self._frames, group))
        if not is_continued:
            # A new life or term sizes its pools afresh, so a size alone says nothing.
            return [past[-1], count] if is_parked_anew and past[-1] else []
        leaks = is_parked_anew or len(past) > 1 or count >= _LEAP * max(past[-1], 1)
        return [*past, count] if leaks else []

    def likeliest_frame(self, group: str, point: Point) -> str:
        """Returns the frame that has gained most tasks, and prefers one that is new."""
        now, before = point.parked[group], self.last.parked.get(group, {})
        frames = sorted(point.frames_beyond(self._frames, group) or now)
        return max(frames, key=lambda frame: now[frame] - before.get(frame, 0), default="")
