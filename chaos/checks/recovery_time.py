"""The cluster takes longer than a limit to get over a fault."""

from collections.abc import Iterator
from typing import Any

from chaos.checks.base import Invariant
from chaos.checks.stopwatch import Episode, Stopwatch, last_reads
from chaos.checks.symptom import Symptom
from chaos.history.events import Ended, Poll, Rebuilt, Stalled
from chaos.history.nodes import NEVER
from chaos.history.result import Doubt, Milestone
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_LACKS: dict[Milestone, str] = {
    "leader": "no leader",
    "job": "no finished job",
    "clean": "no clean cluster",
}


class RecoveryTime(Invariant):
    EVENTS = (Poll, Stalled, Rebuilt, Ended)
    stopwatch: Stopwatch
    """The judge's. It has seen every event but the one at hand."""

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._limits = {x: limit for x in _LACKS if (limit := getattr(settings, x)) is not None}
        self._read_at = NEVER
        """When the oldest of the reads began on which the stopwatch stands."""
        self._stalls: list[Stalled] = []
        self._reported: set[tuple[float, Milestone]] = set()
        self._excused: dict[tuple[float, Milestone], Doubt] = {}

    def succeed(self, earlier: "RecoveryTime") -> None:
        super().succeed(earlier)
        self._excused = earlier._excused

    def see(self, event: Poll | Stalled | Rebuilt | Ended, changes: Changes) -> Iterator[Symptom]:
        if isinstance(event, Stalled):
            self._stalls.append(event)
        self.examined = sum(self.stopwatch.reached[each] for each in self._limits)
        if episode := self.stopwatch.episode:
            for milestone, since in episode.clocks():
                if milestone in self._limits and (episode.began, milestone) not in self._reported:
                    yield from self._overrun(episode, milestone, since)
        starts = [poll.start if poll else NEVER for poll in last_reads(self.state)]
        self._read_at = min(starts, default=NEVER)

    def _overrun(self, episode: Episode, milestone: Milestone, since: float) -> Iterator[Symptom]:
        key, limit, until = (episode.began, milestone), self._limits[milestone], self._read_at
        if until - since <= limit:
            return
        summary = f"{_LACKS[milestone]} within {limit:g}s of {episode.kind}"
        stalled = sum(each.seconds for each in self._stalls if each.t > since)
        if until - since - stalled - self.state.calm.overloaded(since, until) <= limit:
            said = f"the machine was overloaded, which may or may not explain this: {summary}"
            self._excused.setdefault(key, Doubt("overload", said, until))
            return
        self._excused.pop(key, None)
        self._reported.add(key)
        reason = f"{_LACKS[milestone]} in time after {episode.kind}"
        began = episode.since if episode.ended is None else min(episode.ended, since)
        yield Symptom(None, f"the recovery at {episode.began:.1f}s", reason, summary, since=began)

    def doubts(self) -> Iterator[Doubt]:
        return iter(self._excused.values())
