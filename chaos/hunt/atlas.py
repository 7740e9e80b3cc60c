"""What is known of a system: its moments, what brings each about, its timers, and what was tried.

`Known`, `Way` and `Timer` are stored in a hunt's memory: only add, with defaults.
"""

from collections import Counter
from statistics import median

import msgspec

from chaos.hunt.terms import Blow, Moment, Route

MOST_MOMENTS = 2000
_MOST_WAYS, _RECENT = 6, 5
_WINDOW = (0.04, 1.0)
"""A line that another follows within this time says that something is under way."""


class Way(msgspec.Struct):
    route: Route
    taken: float
    seen: float = 0
    delay: float = 0
    """The longest time from the route's last step to the moment."""

    @property
    def odds(self) -> float:
        return self.seen / (self.taken + 0.25)


class Tried(msgspec.Struct, array_like=True):
    blow: Blow
    times: float


class Known(msgspec.Struct, omit_defaults=True):
    moment: Moment
    last_seen: str = ""
    """The hunt's date and time."""
    role: str = ""
    """Of the node that logs it."""
    sightings: int = 0
    in_calm: float = 0
    calm_seconds: float = 0
    ways: list[Way] = []
    gaps: list[float] = []
    """Lately, the time until its node's next uncommon line; 0 if it came on the heels of one."""
    misses: int = 0
    """Waits for it that ran out, since the last that did not."""
    tried: list[Tried] = []

    @property
    def rate(self) -> float:
        """How often a second it comes by itself."""
        return self.in_calm / max(self.calm_seconds, 1)

    @property
    def is_common(self) -> bool:
        return self.rate > 0.5 and self.in_calm >= 3

    @property
    def is_an_echo(self) -> bool:
        return bool(self.gaps) and not any(self.gaps)

    @property
    def window(self) -> float:
        """How long the work that it announces takes, or 0 if it announces none."""
        inside = [gap for gap in self.gaps if _WINDOW[0] <= gap <= _WINDOW[1]]
        middle = median(inside) if inside else 0
        steady = sum(middle / 2 <= gap <= middle * 2 for gap in inside)
        return middle if steady >= 0.6 * len(self.gaps) else 0

    def tries(self) -> dict[Blow, float]:
        return {each.blow: each.times for each in self.tried}

    def count_try(self, blow: Blow, times: float) -> None:
        tries = self.tries()
        tries[blow] = tries.get(blow, 0) + times
        self.tried = [Tried(*each) for each in tries.items()]

    def note_gap(self, gap: float) -> None:
        self.gaps = [*self.gaps, round(gap, 3)][-_RECENT:]

    def note_way(self, route: Route, taken: float, delay: float) -> None:
        way = next((each for each in self.ways if each.route == route), None)
        if way is None:
            self.ways.append(way := Way(route, taken))
        way.seen, way.delay = way.seen + 1, round(max(way.delay, delay), 2)
        self.ways = sorted(self.ways, key=lambda each: -each.odds)[:_MOST_WAYS]


class Timer(msgspec.Struct):
    """How long a fault must last until the system gives its victim up."""

    effect: str
    role: str
    seconds: list[float] = []


class Atlas:
    def __init__(self, date: str, patience: float) -> None:
        """`patience` is the longest that the system may take over anything, by its own graces."""
        self.date, self.patience = date, patience
        self.moments: dict[Moment, Known] = {}
        self.timers: dict[tuple[str, str], Timer] = {}
        # The rest is of this hunt alone.
        self.calm_seconds = 0.0
        self.taken: Counter[Route] = Counter()
        self.blows: Counter[Blow] = Counter()
        self.spoiled: Counter[Blow] = Counter()
        """How often each led to a finding that was known or waived."""

    def add(self, moment: Moment) -> Known:
        if len(self.moments) >= MOST_MOMENTS:
            least = min(self.moments.values(), key=lambda each: (each.last_seen, each.sightings))
            del self.moments[least.moment]
        return self.moments.setdefault(moment, Known(moment, calm_seconds=self.calm_seconds))

    def note_timer(self, effect: str, role: str, seconds: float) -> None:
        timer = self.timers.setdefault((effect, role), Timer(effect, role))
        timer.seconds = [*timer.seconds, round(seconds, 2)][-_RECENT:]

    def timer(self, effect: str, role: str) -> float | None:
        """The nearest that is known: for this effect, for this role, or for any."""
        choices = [
            [each for each in self.timers.values() if (each.effect, each.role) == (effect, role)],
            [each for each in self.timers.values() if each.role == role],
            list(self.timers.values()),
        ]
        nearest = next(filter(None, choices), [])
        return max((median(each.seconds) for each in nearest), default=None)

    def seconds(self, effect: str, role: str, *, long: bool) -> float:
        """A duration on one side of the timer."""
        timer = self.timer(effect, role) or min(self.patience, 30) / 2
        return timer * 1.3 + 0.5 if long else max(timer * 0.3, 0.1)
