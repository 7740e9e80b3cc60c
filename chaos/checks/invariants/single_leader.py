"""This check finds two nodes that act as leader at once."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import FORBIDDEN, Symptom
from chaos.history.events import LeaderPoll
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_SLACK = 1.0


class _Reign(NamedTuple):
    """A reign is an unbroken run of claims: the node surely led from `since` to `until`."""

    since: float
    until: float
    last: LeaderPoll
    life: int


class SingleLeader(Invariant):
    EVENTS = (LeaderPoll,)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._reigns: dict[str, _Reign] = {}
        self._ended: dict[str, _Reign] = {}
        self._reported: set[tuple[float, float]] = set()
        self._gap = max(entry.every for entry in state.target.observe.entries("leader")) + _SLACK

    def see(self, event: LeaderPoll, changes: Changes) -> Iterator[Symptom]:
        self.examined += event.answered
        reign = self._reigns.pop(event.node, None)
        if reign:
            self._ended[event.node] = reign
        if not event.leads:
            return
        # After a long gap or a restart the node may have lost the lead and won it back.
        life = self.state.nodes[event.node].life
        unbroken = reign and event.t - reign.last.t <= self._gap and reign.life == life
        ours = _Reign(reign.since if reign and unbroken else event.t, event.start, event, life)
        self._reigns[event.node] = ours
        election = self.state.authority.election_of(event.node)
        rivals = election.candidates.keys() - {event.node} if election else set()
        for node, theirs in (self._ended | self._reigns).items():
            pair = (min(ours.since, theirs.since), max(ours.since, theirs.since))
            if node in rivals and pair not in self._reported and self._overlap(ours, theirs):
                self._reported.add(pair)
                both = " and ".join(sorted((node, event.node)))
                summary = f"{both} both answered as the leader"
                yield Symptom(
                    event.node, both, "two leaders at once", summary, since=pair[1], claim=FORBIDDEN
                )

    def _overlap(self, ours: _Reign, theirs: _Reign) -> bool:
        overlap = min(ours.until, theirs.until) - max(ours.since, theirs.since)
        if self.settings.grace:
            return bool(overlap > self.settings.grace)
        return overlap > 0 or (ours.since <= theirs.last.start and theirs.last.t <= ours.until)
