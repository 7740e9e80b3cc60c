"""This check finds a node whose API stays silent or failing in a calm cluster."""

from collections.abc import Iterator

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import Reading, Symptom
from chaos.history.events import FaultBegan, NodeDown, Poll
from chaos.history.state import Changes
from chaos.spec.target import TOPICS


class Unresponsive(Invariant):
    EVENTS = (Poll, NodeDown, FaultBegan)
    BLAMES_READS = True

    def see(self, event: Poll | NodeDown | FaultBegan, changes: Changes) -> Iterator[Reading]:
        reads = [key for key in self.watch.watched if isinstance(key, tuple)]
        if isinstance(event, Poll) and event.TOPIC in TOPICS:
            self.examined += 1
            if event.outcome == "failed" and event.node in self.state.nodes:
                reads.append((event.node, event.TOPIC))
        for node, topic in dict.fromkeys(reads):
            yield self._reading(node, topic)

    def _reading(self, node: str, topic: str) -> Reading:
        state, key = self.state, (node, topic)
        poll = state.nodes[node].last.get(topic)
        if (poll and poll.answered) or not state.is_asked(node, topic):
            return Reading(key)
        due = state.should_answer(node) and node not in state.calm.starting
        if not (due and poll and poll.outcome == "failed"):
            return Reading(key, known=False)
        summary = f"{node} keeps failing to answer for its {topic}: {poll.error}"
        subject, reason = f"the {topic} of {node}", f"no answer for {topic}"
        return Reading(key, [Symptom(node, subject, reason, summary, poll.start, blocks="node")])
