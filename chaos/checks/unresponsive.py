"""A node's API stays silent or failing while calm."""

from collections.abc import Iterable, Iterator

from chaos.checks.base import Invariant, Symptom
from chaos.history.events import FaultBegan, NodeDown, Poll, UsagePoll
from chaos.history.reads import due_reads


class Unresponsive(Invariant):
    NAME = "unresponsive"
    EVENTS = (Poll, NodeDown, FaultBegan)

    def see(self, event: Poll | NodeDown | FaultBegan) -> Iterable[Symptom]:
        if isinstance(event, UsagePoll):
            return ()
        self.examined += isinstance(event, Poll)
        if self.watch.open or (isinstance(event, Poll) and event.outcome == "failed"):
            self.watch.update("reads", self._failing())
        return self.watch.ripe()

    def _failing(self) -> Iterator[Symptom]:
        for name, topic in due_reads(self.state):
            poll = self.state.nodes[name].last.get(topic)
            if poll and poll.outcome == "failed":
                summary = f"{name} keeps failing to answer for its {topic}: {poll.error}"
                subject = f"the {topic} of {name}"
                yield Symptom(name, subject, f"no answer for {topic}", summary, poll.start)
