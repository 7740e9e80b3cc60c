"""A job's retries fall: a replacement has lost the history of what it replaces."""

from collections.abc import Iterator

from chaos.checks.base import Invariant, Symptom
from chaos.history.events import JobsPoll


class Lineage(Invariant):
    NAME = "lineage"
    EVENTS = (JobsPoll,)

    def see(self, event: JobsPoll) -> Iterator[Symptom]:
        for job, before, after in self.state.transitions:
            if not (before and after and before.retries) or after.retries is None:
                continue
            self.examined += 1
            if after.retries < before.retries:
                summary = (
                    f"the retries of {job.title} fell from {before.retries} to {after.retries} "
                    f"at {event.node}"
                )
                yield Symptom(event.node, job.subject, "a job's retries fall", summary, job=job)
