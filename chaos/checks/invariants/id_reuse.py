"""This check finds an id that was given to two jobs."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import FORBIDDEN, Symptom
from chaos.history.events import Answered
from chaos.history.jobs import HORIZON
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks


class IdReuse(Invariant):
    EVENTS = (Answered,)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._given: OrderedDict[str, str] = OrderedDict()

    def see(self, event: Answered, changes: Changes) -> Iterator[Symptom]:
        asked = changes.answered
        if not asked or asked.operation != "submit" or not asked.job or event.job_id is None:
            return
        self.examined += 1
        # Each owner numbers its own jobs.
        owner = self.state.authority.owner_of_jobs_sent_to(asked.node)
        scoped = f"{owner} {event.job_id}" if owner else event.job_id
        if earlier := self._given.pop(scoped, None):
            summary = f"{asked.node} gave {asked.job} the id {event.job_id}, which {earlier} had"
            job = self.state.jobs.live.get(asked.job)
            yield Symptom(
                asked.node,
                f"job {event.job_id}",
                "an id is given twice",
                summary,
                job=job,
                claim=FORBIDDEN,
            )
        self._given[scoped] = asked.job
        if len(self._given) > HORIZON:
            self._given.popitem(last=False)
