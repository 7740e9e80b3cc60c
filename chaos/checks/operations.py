"""A valid hold, release or cancel is refused, has no effect, or hits another job."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from chaos.checks.base import Invariant, Symptom
from chaos.history.events import Answered, Asked, JobsPoll, Row
from chaos.history.jobs import Job, same_attempt
from chaos.history.nodes import NEVER
from chaos.history.state import State

_OPERATIONS = ("hold", "release", "cancel")
_LEADS_TO = {"hold": "held", "cancel": "cancelled"}


class _Request(NamedTuple):
    asked: Asked
    answer: Answered
    row: Row


class Operations(Invariant):
    NAME = "operations"
    EVENTS = (Asked, Answered, JobsPoll)

    def __init__(self, settings: Any, state: State) -> None:
        super().__init__(settings, state)
        self._valid: dict[int, Row] = {}
        self._open: dict[str, _Request] = {}
        self._recent: deque[Asked] = deque(maxlen=256)
        self._suspects: list[Asked] = []
        """Recent requests that have not been seen to land."""

    def see(self, event: Asked | Answered | JobsPoll) -> Iterable[Symptom]:
        if isinstance(event, Asked):
            self._asked(event)
        elif isinstance(event, Answered):
            row, asked = self._valid.pop(event.id, None), self.state.answered
            if row and asked and asked.job and event.outcome != "unknown":
                self.examined += 1
                self._open[asked.job] = _Request(asked, event, row)
        else:
            for key in list(self._open):
                self._follow_up(key)
            symptoms = [*self._bystanders(), *self.watch.ripe()]
            self._suspects = [asked for asked in self._suspects if self._may_yet_stray(asked)]
            return symptoms
        return ()

    def _asked(self, asked: Asked) -> None:
        if asked.operation not in _OPERATIONS or asked.job is None:
            return
        state = self.state
        self._recent.append(asked)
        self._suspects.append(asked)
        # A later request overrides an earlier one.
        self._open.pop(asked.job, None)
        self.watch.update(asked.job, ())
        job = state.jobs.live.get(asked.job)
        if job and job.truth and job.state in state.target.applies_to(asked.operation):
            self._valid[asked.id] = job.truth

    def _follow_up(self, key: str) -> None:
        state = self.state
        asked, answer, before = self._open[key]
        job = state.jobs.live.get(key)
        if job and state.truth_at(job) <= answer.t:
            if state.truth_at(job) == NEVER:
                self.watch.update(key, ())
            return
        row = job.truth if job else None
        unmoved = row is not None and row.state in state.target.applies_to(asked.operation)
        if answer.outcome == "refused":
            # A cluster that is still recovering may refuse, and the job may have moved on.
            recovered = state.calm_since + self.watch.grace * (not state.steady)
            settled = state.calm and recovered <= asked.t
            unmoved = unmoved and settled and row is not None and same_attempt(before, row)
        if not (job and row and unmoved):
            del self._open[key]
            self.watch.update(key, ())
            return
        what = "is refused" if answer.outcome == "refused" else "has no effect"
        summary = (
            f"{asked.operation} of {job.title} at {asked.node} {what}: it is still {row.shown}"
        )
        summary += f" ({answer.error})" if answer.error else ""
        reason = f"{asked.operation} {what}"
        symptom = Symptom(asked.node, job.subject, reason, summary, state.truth_at(job), job)
        self.watch.update(key, [symptom])

    def _bystanders(self) -> Iterator[Symptom]:
        for job, before, after in self.state.transitions if self._suspects else ():
            operation = after and _unasked(job, before, after)
            if not operation or any(
                each.job == job.key and each.operation == operation for each in self._recent
            ):
                continue
            # The scheduler may hold or cancel a job by itself; blame only a request that missed.
            for asked in reversed(self._suspects):
                if asked.operation == operation and self._missed(asked):
                    meant = self.state.jobs.live.get(asked.job or "")
                    title = meant.title if meant else asked.job
                    summary = f"{operation} of {title} at {asked.node} hit {job.title} instead"
                    reason = f"{operation} hits another job"
                    yield Symptom(asked.node, job.subject, reason, summary, job=job, since=asked.t)
                    break

    def _may_yet_stray(self, asked: Asked) -> bool:
        state = self.state
        if state.now - asked.t > self.watch.grace:
            return False
        job = state.jobs.live.get(asked.job or "")
        if job is None or state.is_over(job):
            # With owners, the bystander shows in another node's read, which may come later.
            return self._missed(asked) and any(
                state.read_at(owner, "jobs") <= asked.t
                for owner in state.target.members(state.target.observe.owners or [])
            )
        return self._missed(asked)

    def _missed(self, asked: Asked) -> bool:
        row = self.state.jobs.last_row(asked.job or "")
        if asked.operation == "release":
            return row is not None and row.state == "held"
        return row is None or row.state != _LEADS_TO[asked.operation]


def _unasked(job: Job, before: Row | None, after: Row) -> str | None:
    """The operation that would explain this change, if we did not ask it of this job."""
    ticket, was = job.ticket, before.state if before else None
    if ticket is None or was == after.state:
        return None
    if after.state == "held" and not ticket.hold_asked:
        return "hold"
    if after.state == "cancelled" and not ticket.cancel_asked:
        return "cancel"
    if was == "held" and ticket.hold_asked and not (ticket.release_asked or ticket.cancel_asked):
        return "release"
    return None
