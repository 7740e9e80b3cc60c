"""A reader turns one node's answers on one topic into a poll."""

from typing import ClassVar

from chaos.history.events import LeaderPoll, Poll
from chaos.observe.answer import Answer
from chaos.observe.table import Table, document, search
from chaos.spec import topics
from chaos.spec.calls import Observation
from chaos.spec.patterns import truthy


class Reader:
    """A reader remembers what it last read, so that a poll holds only changes."""

    POLL: ClassVar[type[Poll]]

    def __init__(self) -> None:
        self._tables: dict[int, Table] = {}

    def read(self, answers: list[tuple[Observation, Answer]]) -> Poll:
        """Returns a poll, or raises Unreadable and remembers nothing of these answers."""
        raise NotImplementedError

    def forget(self) -> None:
        """Forgets what was last read, because the node no longer has a view."""

    def table(self, entry: Observation) -> Table:
        if id(entry) not in self._tables:
            self._tables[id(entry)] = Table(entry, topics.BY_NAME[self.POLL.TOPIC].fields)
        return self._tables[id(entry)]


class LeaderReader(Reader):
    POLL = LeaderPoll

    def read(self, answers: list[tuple[Observation, Answer]]) -> LeaderPoll:
        return LeaderPoll(leads=all(_leads(entry, answer) for entry, answer in answers))


def _leads(entry: Observation, answer: Answer) -> bool:
    if entry.when:
        return truthy(search(entry.when, document(entry, answer.body)))
    if entry.lines:
        return document(entry, answer.body) is not None
    return not entry.adapter or truthy(document(entry, answer.body))
