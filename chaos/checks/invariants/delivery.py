"""This check finds a job that a fault made vanish or finish twice, against the promise."""

import math
from collections.abc import Iterator
from itertools import pairwise

from chaos.checks.invariants.base import JobInvariant, waits_for_the_backlog
from chaos.checks.invariants.restarts import reruns, restarted
from chaos.checks.symptoms.symptom import FORBIDDEN, Lasts, Symptom
from chaos.history.events import JobsPoll, LedgerPoll
from chaos.history.jobs import Job
from chaos.history.ledger import SILENCE
from chaos.history.state import Changes
from chaos.history.ticket import Ticket

_LOSS = (
    "add `delivery: at-least-once` to the target if that is a bug, "
    "or `delivery: best-effort` if it is not"
)
_REPEAT = (
    "add `delivery: exactly-once` to the target if that is a bug, "
    "or `delivery: at-least-once` if it is not"
)
_UNSEEN_TRY = "a fault may have cost it the rest"


class Delivery(JobInvariant):
    """What no fault explains is for `continuity`, and a job that has no end for other checks."""

    ONE_OFF = True
    EVENTS = (JobsPoll, LedgerPoll)

    def grace(self) -> float:
        """A job that has failed may yet be retried."""
        return self.checks.grace("stuck-running")

    def note(self) -> str:
        return self.context.promise.delivery or "no `delivery` is stated"

    def occasions(self, event: JobsPoll | LedgerPoll, changes: Changes) -> int:
        return sum(map(self.context.promise.was_reached, changes.ended))

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        if (ticket := job.ticket) and not (ticket.operated_on or ticket.is_service):
            found = self._loss(job, ticket), self._repeat(job, ticket), self._restart(job, ticket)
            for symptom in filter(None, found):
                if not self.watch.has_reported(job.key, symptom.reason):
                    yield symptom

    def _loss(self, job: Job, ticket: Ticket) -> Symptom | None:
        promise = self.context.promise
        if ticket.end in (None, "succeeded") or promise.allows_a_loss:
            return None
        if not (ticket.is_owed_success and self.state.is_touched(ticket)):
            return None
        reason, said = "a job never finishes", "and is not run again"
        if ticket.completions:
            reason, said = "a job that finished is not shown so", "though a run of it finished"
        most, cause, unsure = ticket.kind.tries or math.inf, None, ""
        tries = list(self._tries_seen(job, ticket))
        if len(tries) >= most:
            if all(tries):
                return None
            # A try that the system itself wasted is not one that the job has used.
            said += "; it has had its tries, but not every one met a fault"
            cause = promise.near_its_end(job, ticket)
        elif all(tries) and 1 + max((row.retries or 0 for _, row in job.moves), default=0) >= most:
            unsure = f"{len(tries)} of its {most} tries were seen to start, and {_UNSEEN_TRY}"
        symptom = self._symptom(job, reason, f"{job.end_in_words} after a fault, {said}", _LOSS)
        symptom.claim = Lasts(self.watch.grace + (ticket.kind.backoff or 0), cause)
        symptom.unstated = symptom.unstated or unsure
        return waits_for_the_backlog(symptom, self.state)

    def _tries_seen(self, job: Job, ticket: Ticket) -> Iterator[bool]:
        """Yields, for each try that was seen to start, whether a fault or we ourselves spent it."""
        promise = self.context.promise
        for number, run in enumerate(ticket.runs):
            is_ours = (run.ended and number < ticket.planned_retries) or ticket.was_timed_out(run)
            yield is_ours or promise.was_lost_to_a_fault(ticket, run)
        shown = [
            self.state.met_a_fault(ticket, move.at - SILENCE, after.at)
            for move, after in pairwise(job.moves)
            if move.row.state == "running"
        ]
        # A worker can die between taking a job and the job's first line in the ledger.
        yield from sorted(shown, reverse=True)[: max(len(shown) - len(ticket.runs), 0)]

    def _repeat(self, job: Job, ticket: Ticket) -> Symptom | None:
        promise = self.context.promise
        if ticket.completions < 2 or not promise.was_reached(job):
            return None
        if not any(earlier.ended for earlier, _ in reruns(self.state, ticket)):
            return None
        nodes = ", ".join(run.node for run in ticket.finished_runs[:3])
        said = f"ran to its end {ticket.completions} times ({nodes})"
        if promise.allows_a_repeat:
            if (run := promise.unexplained_repeat(ticket)) is None:
                return None
            reason = "a job is run again with no fault near its last run"
            symptom = self._symptom(job, reason, f"{said}, which no fault explains any more")
            symptom.claim = promise.near(job, run.started_at, run.started_at)
            return symptom
        if promise.names_completions and not promise.delivery:
            return None
        return self._symptom(job, "a job finishes twice", f"{said} after a fault", _REPEAT)

    def _restart(self, job: Job, ticket: Ticket) -> Symptom | None:
        promise = self.context.promise
        if promise.delivery != "at-most-once":
            return None
        lag = self.checks.grace("state-regression")
        if not (restarted(self.state, job, ticket, lag) and promise.was_reached(job)):
            return None
        return self._symptom(job, "a job is started again", "was started again after a fault")

    def _symptom(self, job: Job, reason: str, said: str, advice: str = "") -> Symptom:
        authority, delivery = self.state.authority, self.context.promise.delivery
        summary = f"{job.title} {said}" + (f"; the promise is {delivery}" if delivery else "")
        node, seen = authority.node_of(job), authority.read_at(job)
        unstated = "" if delivery else advice
        return Symptom(
            node, job.subject, reason, summary, seen, job, claim=FORBIDDEN, unstated=unstated
        )
