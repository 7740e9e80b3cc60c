"""This check finds a cluster that takes longer than a limit to get over a fault."""

from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import Lasts, Symptom
from chaos.checks.tallies.episode import Episode
from chaos.history.events import Ended, Event, FaultBegan, Poll, Rebuilt
from chaos.history.result import Doubt, Milestone
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_LACKS: dict[Milestone, str] = {
    "leader": "no leader",
    "job": "no finished job",
    "clean": "no clean cluster",
}


class RecoveryTime(Invariant):
    EVENTS = (Poll, FaultBegan, Rebuilt, Ended)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._limits = {x: limit for x in _LACKS if (limit := getattr(settings, x)) is not None}
        self._overrun: set[Milestone] = set()
        self._unseen: dict[tuple[float, Milestone], Doubt] = {}

    def carry_over(self, earlier: "RecoveryTime") -> None:
        super().carry_over(earlier)
        self._overrun, self._unseen = earlier._overrun, earlier._unseen

    def see(self, event: Event, changes: Changes) -> Iterator[Symptom]:
        stopwatch = self.context.stopwatch
        if not isinstance(event, Poll):
            self.examined = sum(map(stopwatch.count, self._limits))
        if episode := stopwatch.episode:
            for milestone, limit in self._limits.items():
                yield from self._judge(episode, milestone, limit)

    def _judge(self, episode: Episode, milestone: Milestone, limit: float) -> Iterator[Symptom]:
        key, seconds = (episode.began, milestone), episode.at_least.get(milestone, 0)
        if max(seconds, episode.unseen.get(milestone, 0)) <= limit:
            return
        summary = f"{_LACKS[milestone]} within {limit:g}s of {episode.kind}"
        reason = f"{_LACKS[milestone]} in time after {episode.kind}"
        subject = f"the recovery at {episode.began:.1f}s"
        if seconds <= limit:
            said = f"the jobs could not be read, so there may have been {summary}"
            self._unseen.setdefault(key, Doubt("unread", said, self.state.now))
        elif not self.watch.has_reported(subject, reason):
            self._unseen.pop(key, None)
            self._overrun.add(milestone)
            since = (episode.ended if milestone == "clean" else episode.since) or episode.began
            seen, claim = since + seconds, Lasts(limit)
            yield Symptom(None, subject, reason, summary, seen, since=since, claim=claim)

    def unexercised(self) -> list[str]:
        count = self.context.stopwatch.count
        return [each for each in self._limits if not (count(each) or each in self._overrun)]

    def doubts(self) -> Iterator[Doubt]:
        return iter(self._unseen.values())
