"""This check finds a valid hold, release or cancel that is refused, fails or hits another job."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from chaos.checks.invariants.base import Answer, Invariant
from chaos.checks.symptoms.symptom import Happened, Lasts, Reading, Symptom
from chaos.history.events import Answered, Asked, JobsPoll, Row
from chaos.history.jobs import Job, same_attempt
from chaos.history.nodes import NEVER
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_OPERATIONS = ("hold", "release", "cancel")
_LEADS_TO = {"hold": "held", "cancel": "cancelled"}


class _Request(NamedTuple):
    asked: Asked
    answer: Answered
    row: Row
    """This is the job as it was."""


class Operations(Invariant):
    EVENTS = (Asked, Answered, JobsPoll)
    ONE_OFF = True

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._valid: dict[int, dict[str, Row]] = {}
        """Each call under way applies to these jobs: its own, and that one's children."""
        self._open: dict[str, _Request] = {}
        self._recent: deque[Asked] = deque(maxlen=256)
        self._suspects: list[Asked] = []
        """These recent requests have not been seen to land."""

    def see(self, event: Asked | Answered | JobsPoll, changes: Changes) -> Iterator[Answer]:
        if isinstance(event, Asked):
            yield from self._asked(event)
        elif isinstance(event, Answered):
            self._answered(event, changes.answered)
        else:
            yield from self._bystanders(changes)
            yield from [self._follow_up(key) for key in list(self._open)]
            self._suspects = [asked for asked in self._suspects if self._may_yet_stray(asked)]

    def _asked(self, asked: Asked) -> Iterator[Reading]:
        if asked.operation not in _OPERATIONS or asked.job is None:
            return
        state = self.state
        self._recent.append(asked)
        self._suspects.append(asked)
        keys = [asked.job]
        family = state.families.get(asked.job)
        # A hold of a workflow may only keep further children from starting.
        if family and family.kind.children and asked.operation == "cancel":
            keys += family.members
        valid = self._valid[asked.id] = {}
        for key in keys:
            job = state.jobs.live.get(key)
            if job and job.truth and job.state in state.target.applies_to(asked.operation):
                valid[key] = job.truth
            # Another request overrides an earlier one. Asking the same again does not.
            if (earlier := self._open.get(key)) and earlier.asked.operation != asked.operation:
                del self._open[key]
                yield Reading(key)

    def _answered(self, answer: Answered, asked: Asked | None) -> None:
        rows, calm = self._valid.pop(answer.id, {}), self.state.calm
        if asked is None or answer.outcome == "unknown":
            return
        # A cluster that is still recovering may refuse.
        recovered = calm.since + (0 if calm.steady else self.watch.grace)
        for key, row in rows.items():
            if answer.outcome == "accepted":
                self._open[key] = _Request(asked, answer, row)
            elif calm.holds and recovered <= asked.t:
                self._open.setdefault(key, _Request(asked, answer, row))

    def _follow_up(self, key: str) -> Reading:
        state, (asked, answer, before) = self.state, self._open[key]
        job = state.jobs.live.get(key)
        row, refused = job.truth if job else None, answer.outcome == "refused"
        unmoved = row is not None and row.state in state.target.applies_to(asked.operation)
        if refused and row:
            # It may have been refused because the job had moved on.
            unmoved &= same_attempt(before, row) and state.calm.since <= asked.t
        if job and state.is_blocked(job):
            # It may stay as it is, so long as it never starts.
            if not ((family := state.families.of(job)) and family.under_way):
                del self._open[key]
            return Reading(key)
        if job and row and unmoved:
            what = "is refused" if refused else "has no effect"
            summary = f"{asked.operation} of {job.title} at {asked.node} {what}"
            summary += f": it is still {row.shown}" + (f" ({answer.error})" if answer.error else "")
            seen = state.authority.read_at(job)
            seen, reason = seen if seen > answer.t else NEVER, f"{asked.operation} {what}"
            evidence = _naming(asked, job.title)
            symptom = Symptom(asked.node, job.subject, reason, summary, seen, job, evidence)
            if refused:
                symptom.claim = Lasts(after=Happened(asked.t - self.watch.grace, answer.t))
            return Reading(key, [symptom])
        if not (row and row.state == "completing"):
            del self._open[key]
            # A job that ended by itself, too soon to tell, is no occasion.
            self.examined += not refused and self._worked(asked, key, job)
        return Reading(key)

    def _worked(self, asked: Asked, key: str, job: Job | None) -> bool:
        ticket = self.state.jobs.ticket(key)
        if asked.operation == "cancel" and ticket:
            ran_out = "failed" if ticket.spec.fails else "succeeded"
            return ticket.end not in (ran_out, "succeeded") and ticket.end is not None
        return job is not None and (job.state == "held") == (asked.operation == "hold")

    def _bystanders(self, changes: Changes) -> Iterator[Symptom]:
        if not self._suspects:
            return
        for job, before, after in changes.transitions:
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
                    evidence = _naming(asked, title)
                    node, since, claim = asked.node, asked.t, Happened(asked.t)
                    yield Symptom(
                        node, job.subject, reason, summary, NEVER, job, evidence, since, claim
                    )
                    break

    def _may_yet_stray(self, asked: Asked) -> bool:
        state = self.state
        if state.now - asked.t > self.watch.grace:
            return False
        job = state.jobs.live.get(asked.job or "")
        if job is None or state.is_over(job):
            # With owners, the bystander shows in another node's read, which may come later.
            return self._missed(asked) and state.authority.listed_at <= asked.t
        return self._missed(asked)

    def _missed(self, asked: Asked) -> bool:
        row = self.state.jobs.last_row(asked.job or "")
        if asked.operation == "release":
            return row is not None and row.state == "held"
        return row is None or row.state != _LEADS_TO[asked.operation]


def _naming(asked: Asked, job: str | None) -> dict[str, Any]:
    return {"operation": [asked.t, f"{asked.operation} of {job} at {asked.node}"]}


def _unasked(job: Job, before: Row | None, after: Row) -> str | None:
    """Returns the operation that would explain this change, if we did not ask it of this job."""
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
