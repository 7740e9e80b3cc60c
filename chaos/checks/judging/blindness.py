"""This module doubts the times in which we could not see, and which no check reports."""

from collections.abc import Iterator

from chaos.history.events import Poll
from chaos.history.reads import due_reads
from chaos.history.result import Doubt
from chaos.history.state import State
from chaos.spec.target import TOPICS


class Blindness:
    def __init__(self, state: State, limit: float, *, failures_too: bool) -> None:
        """`limit` is long enough for a finding to have come and gone unseen."""
        self._state, self._limit, self._failures_too = state, limit, failures_too
        self._since: dict[tuple[str, str], float] = {}
        self._doubted: set[tuple[str, str]] = set()

    def see(self, poll: Poll) -> Iterator[Doubt]:
        state, key = self._state, (poll.node, poll.TOPIC)
        if poll.answered or poll.TOPIC not in TOPICS or not self._is_due(poll.node):
            self._since.pop(key, None)
            return
        if poll.outcome == "unreadable" or self._failures_too:
            self._since.setdefault(key, poll.start)
        if key in self._since and key not in self._doubted:
            since = max(self._since[key], state.calm.since)
            if poll.t - since >= self._limit:
                self._doubted.add(key)
                yield _unread(poll, since)

    def at_the_end(self) -> Iterator[Doubt]:
        state = self._state
        for node, topic in due_reads(state):
            poll = state.nodes[node].last.get(topic)
            unread = poll and not poll.answered and poll.start >= state.calm.since
            if poll and unread and state.calm.holds and (node, topic) not in self._doubted:
                yield _unread(poll, poll.start)

    def _is_due(self, node: str) -> bool:
        state = self._state
        return (
            state.calm.holds
            and node in state.nodes
            and state.should_answer(node)
            and node not in state.calm.starting
        )


def _unread(poll: Poll, since: float) -> Doubt:
    said = f"the {poll.TOPIC} of {poll.node} could not be read: {poll.error}"
    return Doubt("unread", said, since, poll.node)
