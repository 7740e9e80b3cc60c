"""This check finds an `assert` whose condition is not met in time."""

from collections.abc import Iterator

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import Happened, Symptom
from chaos.history.events import Asserted
from chaos.history.result import Doubt
from chaos.history.state import Changes

_TOPICS = ("leader", "jobs", "workers")


class Assertion(Invariant):
    EVENTS = (Asserted,)
    ASKED_BY = "assert"

    def see(self, event: Asserted, changes: Changes) -> Iterator[Symptom | Doubt]:
        self.examined += 1
        if event.held:
            return
        state, reason = self.state, f"{event.text} does not hold"
        job = state.jobs.live.get(event.job or "")
        polls = [node.last.get(topic) for node in state.sources.values() for topic in _TOPICS]
        if any(poll and poll.outcome == "unreadable" for poll in polls):
            yield Doubt("unread", f"answers could not be read, which may explain this: {reason}")
        else:
            summary = (
                f"`assert: {event.text}` still did not hold after {event.t - event.since:.1f}s"
            )
            row = state.jobs.last_row(event.job or "")
            summary += f": job {row.id} was last shown {row.shown}" if row else ""
            subject = job.subject if job else "the assertion"
            since, claim = event.since, Happened(event.since)
            yield Symptom(None, subject, reason, summary, job=job, since=since, claim=claim)
