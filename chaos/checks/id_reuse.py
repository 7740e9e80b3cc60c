"""An id that was given to one job is given to another."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from chaos.checks.base import Invariant, Symptom
from chaos.history.events import Answered
from chaos.history.jobs import HORIZON
from chaos.history.state import State


class IdReuse(Invariant):
    NAME = "id-reuse"
    EVENTS = (Answered,)

    def __init__(self, settings: Any, state: State) -> None:
        super().__init__(settings, state)
        self._given: OrderedDict[str, str] = OrderedDict()

    def see(self, event: Answered) -> Iterator[Symptom]:
        asked = self.state.answered
        if not asked or asked.operation != "submit" or not asked.job or event.job_id is None:
            return
        self.examined += 1
        # Each owner numbers its own jobs.
        scoped = (
            f"{asked.node} {event.job_id}" if self.state.target.observe.owners else event.job_id
        )
        if earlier := self._given.pop(scoped, None):
            summary = f"{asked.node} gave {asked.job} the id {event.job_id}, which {earlier} had"
            job = self.state.jobs.live.get(asked.job)
            yield Symptom(
                asked.node, f"job {event.job_id}", "an id is given twice", summary, job=job
            )
        self._given[scoped] = asked.job
        if len(self._given) > HORIZON:
            self._given.popitem(last=False)
