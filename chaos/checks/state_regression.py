"""A finished attempt is live again."""

from collections.abc import Iterator

from chaos.checks.base import Invariant, Symptom
from chaos.history.events import FINAL, UNKNOWN, JobsPoll, Row
from chaos.history.jobs import same_attempt


class StateRegression(Invariant):
    NAME = "state-regression"
    EVENTS = (JobsPoll,)

    def see(self, event: JobsPoll) -> Iterator[Symptom]:
        for job, before, after in self.state.transitions:
            if after and after.state in FINAL:
                self.examined += 1
            elif before and after and _regressed(before, after):
                summary = f"{job.title} was {before.shown}, and {event.node} shows it {after.shown}"
                reason = f"a {before.state} job is live again"
                yield Symptom(event.node, job.subject, reason, summary, job=job)


def _regressed(before: Row, after: Row) -> bool:
    if after.state == UNKNOWN or not same_attempt(before, after):
        return False
    # `lost` is only a guess, and with no attempt numbers a retry looks like a regression.
    numbered = after.attempt is not None or after.retries is not None
    return before.state in ("succeeded", "cancelled") or (before.state == "failed" and numbered)
