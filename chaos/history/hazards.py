"""A hazard is trouble that the experiment did not ask for, and that weakens nearby evidence."""

import math
from bisect import bisect_right, insort
from typing import Literal, NamedTuple

from chaos.history.nodes import NEVER

OVERLOADED = "the machine was overloaded"


class Hazard(NamedTuple):
    kind: Literal["overload", "stall", "service", "clock"]
    what: str
    start: float
    end: float
    """The end is infinite while the hazard lasts."""


class Hazards:
    """No check reads the hazards. The rule in `checks.symptoms` weighs them, and settles wait."""

    def __init__(self) -> None:
        self._all: list[Hazard] = []
        self._overloaded_at: list[float] = []
        self._outages: dict[str, int] = {}
        """For each service that is down, this is the place of its outage in the list."""
        self._last_to_end: Hazard | None = None
        self.interrupted_at = NEVER
        """A stall last ended, or a service last went or came back, at this time."""
        self.caught_up_at = NEVER
        """At this time a clock that was ahead is back where it has been.

        Timers may wait until then.
        """

    @property
    def services_down(self) -> list[str]:
        return sorted(self._outages)

    @property
    def last_to_end(self) -> Hazard | None:
        """Returns the stall, outage or clock whose end comes last."""
        return self._all[min(self._outages.values())] if self._outages else self._last_to_end

    def between(self, start: float, end: float, kind: str | None = None) -> Hazard | None:
        """Returns the latest hazard that overlaps this time."""
        of_the_kind = (each for each in reversed(self._all) if kind in (None, each.kind))
        return next((each for each in of_the_kind if each.start <= end and each.end > start), None)

    def overloaded(self, start: float, end: float) -> int:
        """Returns in how many seconds of this time the machine was overloaded."""
        return bisect_right(self._overloaded_at, end) - bisect_right(self._overloaded_at, start)

    def strained_since(self, start: float) -> float:
        """Returns the seconds of the overloads and stalls since then, added up."""
        strains = (each for each in self._all if each.kind in ("overload", "stall"))
        return sum(each.end - max(each.start, start) for each in strains if each.end > start)

    def note_overload(self, seconds: int, now: float) -> None:
        self._all.append(Hazard("overload", OVERLOADED, now - seconds, now))
        for ago in range(seconds):
            insort(self._overloaded_at, now - ago)

    def note_stall(self, why: str, seconds: float, now: float) -> None:
        self._add(Hazard("stall", why, now - seconds, now))
        self.interrupted_at = now

    def note_clock_put_back(self, seconds: float, now: float) -> None:
        self._add(Hazard("clock", "a clock had been ahead", now, now + seconds))
        self.caught_up_at = max(self.caught_up_at, now + seconds)

    def note_service_down(self, name: str, now: float) -> None:
        if name not in self._outages:
            self._outages[name] = len(self._all)
            self._all.append(Hazard("service", f"the service {name} was down", now, math.inf))
        self.interrupted_at = now

    def note_service_back(self, name: str, now: float) -> None:
        if (place := self._outages.pop(name, None)) is not None:
            self._all[place] = self._all[place]._replace(end=now)
            self._note_end(self._all[place])
            self.interrupted_at = now

    def _add(self, hazard: Hazard) -> None:
        self._all.append(hazard)
        self._note_end(hazard)

    def _note_end(self, hazard: Hazard) -> None:
        if self._last_to_end is None or hazard.end > self._last_to_end.end:
            self._last_to_end = hazard
