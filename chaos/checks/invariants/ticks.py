"""This module keeps one periodic job's ticks, and the gaps between them that nothing excuses."""

from collections import OrderedDict
from typing import NamedTuple

from chaos.history.families import Family
from chaos.history.jobs import Job

_REMEMBERED = 10_000
_SAME = 0.1
"""Ticks that are due within this share of a period of each other are one tick."""


class Gap(NamedTuple):
    """A gap lies between two ticks, by the times at which they were due."""

    after: float
    before: float
    excused: int
    """So many ticks may be missing."""
    noticed: float
    opened: float
    """The tick before the gap was seen at this time."""


class Ticks:
    def __init__(self, family: Family, promise: str) -> None:
        self._family, self._promise, self.every = family, promise, family.every
        self.gaps: list[Gap] = []
        self._fired: OrderedDict[float, str] = OrderedDict()
        self._latest: float | None = None
        self._latest_seen = self._latest_unseen = 0.0
        """The latest tick fired between these times."""
        self._unsure: tuple[float, float] | None = None
        """This spans from the first fault since the last undisturbed tick to the recovery."""
        self._leapt = 0.0
        """Shifted clocks may have left out so many seconds in that time."""

    def note_leap(self, seconds: float) -> None:
        self._leapt += seconds

    def note_trouble(self, now: float) -> None:
        self._unsure = (self._unsure[0] if self._unsure else now), now

    def missing(self, gap: Gap) -> int:
        return round((gap.before - gap.after) / self.every) - 1

    def add(self, job: Job, due: float, now: float, *, held_until: float) -> str | None:
        """Returns the job that this tick had fired as already, if any."""
        is_latest = self._latest is not None and abs(due - self._latest) < self.every * _SAME
        due = self._latest if self._latest is not None and is_latest else round(due, 3)
        if earlier := self._fired.get(due):
            return earlier
        self._fired[due] = job.subject
        if len(self._fired) > _REMEMBERED:
            self._fired.popitem(last=False)
        if self._latest is not None and due < self._latest:
            self.gaps = [part for gap in self.gaps for part in _split(gap, due)]
        else:
            if self._latest is not None:
                excused = self._excused(held_until)
                self.gaps.append(Gap(self._latest, due, excused, now, self._latest_seen))
            self._latest, self._latest_seen = due, now
            self._latest_unseen = max(self._family.ticked_after, self._family.ticket.asked_at)
        self.gaps = [gap for gap in self.gaps if self.missing(gap) > gap.excused]
        return None

    def note_calm_tick(self) -> None:
        self._unsure, self._leapt = None, 0.0

    def _excused(self, held_until: float) -> int:
        held = 0.0 if self._family.kind.overlap else max(held_until - self._latest_unseen, 0)
        count = round(held / self.every)
        if self._unsure and self._promise != "all":
            whole_periods = int((self._unsure[1] - self._unsure[0] + self._leapt) / self.every)
            count += whole_periods + (self._promise == "skip")
        return count


def _split(gap: Gap, due: float) -> list[Gap]:
    if gap.after < due < gap.before:
        return [gap._replace(before=due), gap._replace(after=due)]
    return [gap]
