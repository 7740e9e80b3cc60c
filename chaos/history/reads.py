"""This module says which observations apply to which nodes, as roles change."""

from collections.abc import Iterator

from chaos.history.events import Poll
from chaos.history.state import State
from chaos.spec.calls import Observation
from chaos.spec.target import TOPICS


def entries_for(state: State, node: str, topic: str) -> list[Observation]:
    found = []
    for entry in state.target.observe.entries(topic):
        fixed = {"all", node, *state.target.nodes[node].groups}
        if not fixed.isdisjoint(entry.names) or ("leader" in entry.names and node == state.leader):
            found.append(entry)
    return found


def due_reads(state: State) -> Iterator[tuple[str, str]]:
    """Yields each node and topic from which an answer is due now."""
    for node in filter(state.should_answer, state.nodes):
        yield from ((node, topic) for topic in TOPICS if entries_for(state, node, topic))


def is_fresh_answer(poll: Poll | None, since: float) -> bool:
    """A read that began earlier may show what was true before."""
    return poll is not None and poll.answered and poll.start >= since
