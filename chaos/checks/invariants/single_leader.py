"""This check finds two nodes that act as leader at once."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import FORBIDDEN, Symptom
from chaos.history.events import LeaderPoll
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_SLACK = 1.0
_TURNS = 4
"""The lead does not change hands so often in a row with no poll that shows a node without it."""


class _Reign(NamedTuple):
    """A reign is an unbroken run of claims: the node surely led from `since` to `until`."""

    since: float
    until: float
    last: LeaderPoll
    life: int


class _Turns(NamedTuple):
    """This counts how often two nodes have claimed the lead in turn, however slow the polls."""

    since: float
    node: str
    changes: int = 0
    is_reported: bool = False


class SingleLeader(Invariant):
    EVENTS = (LeaderPoll,)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._reigns: dict[str, _Reign] = {}
        self._ended: dict[str, _Reign] = {}
        self._reported: set[tuple[float, float]] = set()
        self._turns: dict[frozenset[str], _Turns] = {}
        self._grace = float(settings.grace or 0)
        self._gap = max(entry.every for entry in state.target.observe.entries("leader")) + _SLACK

    def see(self, event: LeaderPoll, changes: Changes) -> Iterator[Symptom]:
        self.examined += event.answered
        reign, life = self._reigns.pop(event.node, None), self.state.nodes[event.node].life
        if reign:
            self._ended[event.node] = reign
        if not (event.leads and reign and reign.life == life):
            self._turns = {key: x for key, x in self._turns.items() if event.node not in key}
        if not event.leads:
            return
        # After a long gap or a restart the node may have lost the lead and won it back.
        unbroken = reign and event.t - reign.last.t <= self._gap and reign.life == life
        ours = _Reign(reign.since if reign and unbroken else event.t, event.start, event, life)
        self._reigns[event.node] = ours
        election = self.state.authority.election_of(event.node)
        rivals = election.candidates.keys() - {event.node} if election else set()
        for node, theirs in (self._ended | self._reigns).items():
            if node in rivals and (since := self._split_since(ours, theirs)) is not None:
                both = " and ".join(sorted((node, event.node)))
                summary = f"{both} both answered as the leader"
                yield Symptom(
                    event.node, both, "two leaders at once", summary, since=since, claim=FORBIDDEN
                )

    def _split_since(self, ours: _Reign, theirs: _Reign) -> float | None:
        """Returns when both began to lead, if that is news."""
        poll, nodes = ours.last, frozenset((ours.last.node, theirs.last.node))
        turns = self._turns.get(nodes, _Turns(poll.t, poll.node))
        turns = turns._replace(node=poll.node, changes=turns.changes + (turns.node != poll.node))
        pair = (min(ours.since, theirs.since), max(ours.since, theirs.since))
        has_lasted = turns.changes >= _TURNS and theirs.last.start - turns.since > self._grace
        since = None
        if pair not in self._reported and self._overlap(ours, theirs):
            self._reported.add(pair)
            since = pair[1]
        elif has_lasted and not turns.is_reported:
            since = turns.since
        if theirs.last.node in self._reigns:
            self._turns[nodes] = turns._replace(is_reported=turns.is_reported or since is not None)
        return since

    def _overlap(self, ours: _Reign, theirs: _Reign) -> bool:
        overlap = min(ours.until, theirs.until) - max(ours.since, theirs.since)
        if self._grace:
            return overlap > self._grace
        return overlap > 0 or (ours.since <= theirs.last.start and theirs.last.t <= ours.until)
