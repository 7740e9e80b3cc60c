"""The cluster takes longer than a limit to get over a fault."""

from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.excuses import OVERLOADED, service_was_down
from chaos.checks.symptoms.symptom import Symptom
from chaos.checks.tallies.episode import Episode
from chaos.checks.tallies.stopwatch import Stopwatch
from chaos.history.events import Ended, Event, FaultBegan, Poll, Rebuilt, Stalled
from chaos.history.result import Doubt, Milestone
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_LACKS: dict[Milestone, str] = {
    "leader": "no leader",
    "job": "no finished job",
    "clean": "no clean cluster",
}


class RecoveryTime(Invariant):
    EVENTS = (Poll, Stalled, FaultBegan, Rebuilt, Ended)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._limits = {x: limit for x in _LACKS if (limit := getattr(settings, x)) is not None}
        self._stalls: list[Stalled] = []
        self._reported: set[tuple[float, Milestone]] = set()
        self._excused: dict[tuple[float, Milestone], Doubt] = {}

    def use_stopwatch(self, stopwatch: Stopwatch) -> None:
        self._stopwatch = stopwatch

    def carry_over(self, earlier: "RecoveryTime") -> None:
        super().carry_over(earlier)
        self._excused, self._reported = earlier._excused, earlier._reported

    def see(self, event: Event, changes: Changes) -> Iterator[Symptom]:
        if isinstance(event, Stalled):
            self._stalls.append(event)
        if not isinstance(event, Poll):
            self.examined = sum(map(self._stopwatch.count, self._limits))
        if episode := self._stopwatch.episode:
            for milestone, limit in self._limits.items():
                if (episode.began, milestone) not in self._reported:
                    yield from self._overrun(episode, milestone, limit)

    def _overrun(self, episode: Episode, milestone: Milestone, limit: float) -> Iterator[Symptom]:
        key, seconds = (episode.began, milestone), episode.at_least.get(milestone, 0)
        if max(seconds, episode.unseen.get(milestone, 0)) <= limit:
            return
        summary = f"{_LACKS[milestone]} within {limit:g}s of {episode.kind}"
        since = (episode.ended if milestone == "clean" else episode.since) or episode.began
        until = self.state.now
        stalled = sum(each.seconds for each in self._stalls if each.t > since)
        if seconds <= limit:
            said = f"the jobs could not be read, so there may have been {summary}"
            self._excused.setdefault(key, Doubt("unread", said, until))
        elif seconds - stalled - self.state.calm.overloaded(since, until) <= limit:
            self._excused.setdefault(key, OVERLOADED.doubt(summary, until))
        elif service := self.state.calm.service_down_since(since):
            self._excused.setdefault(key, service_was_down(service).doubt(summary, until))
        else:
            self._excused.pop(key, None)
            self._reported.add(key)
            reason = f"{_LACKS[milestone]} in time after {episode.kind}"
            subject = f"the recovery at {episode.began:.1f}s"
            yield Symptom(None, subject, reason, summary, since=since)

    def unexercised(self) -> list[str]:
        broken = {milestone for _, milestone in self._reported}
        return [x for x in self._limits if not (self._stopwatch.count(x) or x in broken)]

    def doubts(self) -> Iterator[Doubt]:
        return iter(self._excused.values())
