"""An observer reads one topic of one node. If a read fails, its outcome is unknown, never empty."""

from chaos.cluster.base import NoAnswer
from chaos.history.events import Poll
from chaos.observe.answer import Answer, Failed, Standby, Unreadable
from chaos.observe.caller import Caller
from chaos.observe.executions import ExecutionsReader
from chaos.observe.jobs import JobsReader
from chaos.observe.matching import is_standby
from chaos.observe.metrics import MetricsReader
from chaos.observe.reader import LeaderReader, Reader
from chaos.observe.table import document, search
from chaos.observe.tasks import TasksReader
from chaos.observe.workers import WorkersReader
from chaos.spec.calls import Observation
from chaos.spec.patterns import truthy

_READERS: dict[str, type[Reader]] = {
    reader.POLL.TOPIC: reader
    for reader in (
        LeaderReader,
        JobsReader,
        WorkersReader,
        TasksReader,
        MetricsReader,
        ExecutionsReader,
    )
}


class Observer:
    def __init__(
        self, caller: Caller, node: str, topic: str, *, has_families: bool = False
    ) -> None:
        self._caller, self.node, self.topic = caller, node, topic
        reader = _READERS[topic]
        self._reader = JobsReader(has_families=has_families) if reader is JobsReader else reader()

    def poll(self, entries: list[Observation], heard: list[Answer] | None = None) -> Poll:
        """Reads the topic once, and appends the raw answers to `heard` if that is given."""
        reader = self._reader
        try:
            poll = reader.read([(entry, self._ask(entry, heard)) for entry in entries])
        except Standby:
            reader.forget()
            poll = reader.POLL(outcome="standby")
        except (NoAnswer, Failed) as error:
            poll = reader.POLL(outcome="failed", error=self._caller.safe(str(error)))
        except Unreadable as error:
            poll = reader.POLL(outcome="unreadable", error=self._caller.safe(str(error)))
        except MemoryError:
            poll = reader.POLL(outcome="unreadable", error="we ran out of memory")
        poll.node = self.node
        return poll

    def _ask(self, entry: Observation, heard: list[Answer] | None) -> Answer:
        answer = self._caller.ask(self.topic, entry, self.node)
        if heard is not None:
            heard.append(answer)
        if is_standby(entry, answer):
            raise Standby
        if answer.status != "ok":
            raise Failed(self._caller.excerpt(answer))
        if entry.when and self.topic != "leader":
            for page in answer.pages:
                if not truthy(search(entry.when, document(entry, page))):
                    raise Failed(f"`when` does not hold: {self._caller.excerpt(answer)}")
        return answer
