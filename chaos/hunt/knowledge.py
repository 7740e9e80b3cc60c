"""This is what a hunt knows: a system's moments, their routes, its timers, and what was tried.

The structs are stored in a hunt's memory: only add, with defaults.
"""

import re
from collections import Counter
from functools import lru_cache
from statistics import median
from typing import NamedTuple

import msgspec

from chaos.hunt import tuning
from chaos.hunt.terms import FaultChoice, Moment, Route

MOST_MOMENTS = 2000
_MOST_WAYS, _MOST_FOLLOWERS, _RECENT = 6, 4, 5
_UNDER_WAY = re.compile(r"\b(?![Ww]arning)[A-Za-z][a-z]{2,}ing\b")


class Way(msgspec.Struct):
    route: Route
    taken: float
    seen: float = 0
    delay: float = 0
    """This is the longest time from the route's last step to the moment."""

    @property
    def odds(self) -> float:
        return self.seen / (self.taken + 0.25)


class Tried(msgspec.Struct, array_like=True):
    choice: FaultChoice
    times: float


class Follower(msgspec.Struct):
    """A follower is an uncommon line that the same node logged shortly after."""

    line: str
    times: int = 0
    gaps: list[float] = []


class Window(NamedTuple):
    closed_by: str
    seconds: float
    odds: float
    """These are the odds that the two lines belong to one piece of work."""


class KnownMoment(msgspec.Struct, omit_defaults=True):
    moment: Moment
    last_seen: str = ""
    """This is the date and time of the hunt that last saw the moment."""
    role: str = ""
    """This is the role of the node that logs it."""
    vacancy: float = 0
    """We knew of no leader at about this share of the recent sightings."""
    sightings: int = 0
    in_calm: float = 0
    calm_seconds: float = 0
    ways: list[Way] = []
    followed: int = 0
    """After so many sightings we saw, undisturbed, what came next."""
    followers: list[Follower] = []
    echoes: int = 0
    misses: int = 0
    """So many waits for the moment have run out since the last that did not."""
    tried: list[Tried] = []
    about: str = ""
    """This is the role of another node that the line names."""

    @property
    def rate(self) -> float:
        """Returns how often a second the moment comes by itself."""
        return self.in_calm / max(self.calm_seconds, 1)

    @property
    def is_common(self) -> bool:
        return self.rate > 0.5 and self.in_calm >= 3

    @property
    def is_vacant(self) -> bool:
        return self.vacancy > 0.15 and not self.in_calm

    @property
    def is_an_echo(self) -> bool:
        """An echo comes just after another line, so a wait for that one meets the same moment."""
        return self.echoes > 0.7 * self.followed

    @property
    def window(self) -> Window | None:
        """Returns the work that this line seems to announce."""
        windows = [self._window_until(each) for each in self.followers]
        return max(filter(None, windows), key=lambda each: (each.odds, -each.seconds), default=None)

    def _window_until(self, follower: Follower) -> Window | None:
        seconds = median(follower.gaps)
        steady = sum(abs(gap - seconds) <= seconds / 3 for gap in follower.gaps) / len(
            follower.gaps
        )
        share = steady * follower.times / self.followed
        is_akin = not _stems(self.moment.what).isdisjoint(_stems(follower.line))
        # Any two lines may meet once. Two about the same thing seldom do so by chance.
        odds = (
            share * (1 if follower.times > 1 else 0.8 if is_akin else 0.2) * (1 if is_akin else 0.7)
        )
        odds *= 1 if _UNDER_WAY.search(self.moment.what) else tuning.MERELY_SAID
        return Window(follower.line, seconds, odds) if share > 0.6 else None

    def tries(self) -> dict[FaultChoice, float]:
        return {each.choice: each.times for each in self.tried}

    def count_try(self, choice: FaultChoice, times: float) -> None:
        tries = self.tries()
        tries[choice] = tries.get(choice, 0) + times
        self.tried = [Tried(*each) for each in tries.items()]

    def note_followers(self, gaps: dict[str, float], *, is_echo: bool) -> None:
        self.followed, self.echoes = self.followed + 1, self.echoes + is_echo
        known = {each.line: each for each in self.followers}
        for line, gap in gaps.items():
            follower = known.setdefault(line, Follower(line))
            follower.times += 1
            follower.gaps = [*follower.gaps, round(gap, 3)][-_RECENT:]
        self.followers = sorted(known.values(), key=lambda each: -each.times)[:_MOST_FOLLOWERS]

    def note_way(self, route: Route, taken: float, delay: float) -> None:
        way = next((each for each in self.ways if each.route == route), None)
        if way is None:
            self.ways.append(way := Way(route, taken))
        way.seen, way.delay = way.seen + 1, round(max(way.delay, delay), 2)
        self.ways = sorted(self.ways, key=lambda each: -each.odds)[:_MOST_WAYS]


class Timer(msgspec.Struct):
    """A timer says how long a fault must last until the system gives its victim up."""

    effect: str
    role: str
    seconds: list[float] = []


class Knowledge:
    def __init__(self, date: str, patience: float) -> None:
        """`patience` is the longest that the system may take over anything, by its own graces."""
        self.date, self.patience = date, patience
        self.moments: dict[Moment, KnownMoment] = {}
        self.timers: dict[tuple[str, str], Timer] = {}
        # The rest is of this hunt alone.
        self.calm_seconds = 0.0
        self.taken: Counter[Route] = Counter()
        self.choices: Counter[FaultChoice] = Counter()
        self.spoiled: Counter[FaultChoice] = Counter()
        """This counts how often each choice led to a finding that was known or waived."""
        self.workers: set[str] = set()
        """These roles have run jobs."""
        self.kinds_run: set[str] = set()
        """Jobs of these kinds have been seen to end as asked."""
        self.unneeded: set[str] = set()
        """Jobs have been started and finished while the one node of each of these roles was out."""

    def add(self, moment: Moment) -> KnownMoment:
        if len(self.moments) >= MOST_MOMENTS:
            least = min(self.moments.values(), key=lambda each: (each.last_seen, each.sightings))
            del self.moments[least.moment]
        return self.moments.setdefault(moment, KnownMoment(moment, calm_seconds=self.calm_seconds))

    def windows(self) -> dict[Moment, Window]:
        """Returns the windows. Of the lines that open the same one, only the surest is kept."""
        best: dict[tuple[str, str], tuple[Moment, Window]] = {}
        for moment, known in self.moments.items():
            if window := known.window:
                rival = best.setdefault(key := (moment.group, window.closed_by), (moment, window))
                best[key] = max(rival, (moment, window), key=lambda each: each[1].odds)
        return dict(best.values())

    def note_timer(self, effect: str, role: str, seconds: float) -> None:
        timer = self.timers.setdefault((effect, role), Timer(effect, role))
        timer.seconds = [*timer.seconds, round(seconds, 2)][-_RECENT:]

    def has_timer(self, *roles: str) -> bool:
        return any(timer.role in roles for timer in self.timers.values())

    def timer(self, effect: str, role: str) -> float | None:
        """Returns the nearest timer that is known: for this effect, for this role, or for any."""
        choices = [
            [each for each in self.timers.values() if (each.effect, each.role) == (effect, role)],
            [each for each in self.timers.values() if each.role == role],
            list(self.timers.values()),
        ]
        nearest = next(filter(None, choices), [])
        return max((max(each.seconds) for each in nearest), default=None)

    def likely_timer(self, effect: str, role: str) -> float:
        return self.timer(effect, role) or min(self.patience / 2, tuning.LONGEST_GUESS)

    def seconds(self, effect: str, role: str, *, long: bool) -> float:
        """Returns a duration on one side of the timer."""
        timer = self.likely_timer(effect, role)
        return (
            timer * tuning.PAST_THE_TIMER + 0.2
            if long
            else max(timer * tuning.WITHIN_THE_TIMER, 0.1)
        )


@lru_cache(maxsize=2 * MOST_MOMENTS)
def _stems(template: str) -> frozenset[str]:
    """Returns the stems of the longer words, without those in capitals, such as a log level."""
    return frozenset(word[:5].lower() for word in re.findall(r"[A-Za-z][a-z]{3,}", template))
