"""The condition of an `assert` is not met in time."""

from collections.abc import Iterator

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.excuses import STARVED, service_was_down
from chaos.checks.symptoms.symptom import Symptom
from chaos.history.events import Asserted, Stalled
from chaos.history.nodes import NEVER
from chaos.history.result import Doubt
from chaos.history.state import Changes

_TOPICS = ("leader", "jobs", "workers")


class Assertion(Invariant):
    EVENTS = (Asserted, Stalled)
    ASKED_BY = "assert"
    _stalled_at = NEVER

    def see(self, event: Asserted | Stalled, changes: Changes) -> Iterator[Symptom | Doubt]:
        if isinstance(event, Stalled):
            self._stalled_at = event.t
            return
        self.examined += 1
        if event.held:
            return
        state, reason = self.state, f"{event.text} does not hold"
        job = state.jobs.live.get(event.job or "")
        polls = [node.last.get(topic) for node in state.nodes.values() for topic in _TOPICS]
        if any(poll and poll.outcome == "unreadable" for poll in polls):
            yield Doubt("unread", f"answers could not be read, which may explain this: {reason}")
        elif self._stalled_at > event.since or state.calm.overloaded(event.since, event.t):
            yield STARVED.doubt(reason)
        elif service := state.calm.service_down_since(event.since):
            yield service_was_down(service).doubt(reason)
        else:
            summary = (
                f"`assert: {event.text}` still did not hold after {event.t - event.since:.1f}s"
            )
            row = state.jobs.last_row(event.job or "")
            summary += f": job {row.id} was last shown {row.shown}" if row else ""
            subject = job.subject if job else "the assertion"
            yield Symptom(None, subject, reason, summary, job=job, since=event.since, blocks=None)
