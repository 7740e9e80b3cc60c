"""A job that a fault reached never finishes, or finishes twice, against the system's promise."""

from collections.abc import Iterator

from chaos.checks.invariants.base import JobInvariant
from chaos.checks.invariants.restarts import restarted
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
        return sum(map(self.context.promise.fault_explains_a_rerun, changes.ended))

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        if (ticket := job.ticket) and not (ticket.cancel_asked or ticket.operated_on):
            found = self._loss(job, ticket), self._repeat(job, ticket), self._restart(job, ticket)
            for symptom in filter(None, found):
                if not self.watch.has_reported(job.key, symptom.reason):
                    yield symptom

    def _loss(self, job: Job, ticket: Ticket) -> Symptom | None:
        promise, row = self.context.promise, job.last_truth
        if ticket.end in (None, "succeeded") or row is None or promise.allows_a_loss:
            return None
        if not (ticket.is_owed_success and self.state.is_touched(ticket)):
            return None
        reason, said, cause = "a job never finishes", "and no run of it finished", None
        if _has_used_its_tries(job, ticket):
            if not self._was_killed_in_calm(ticket):
                return None
            said = "after a run of it was killed while no fault was in force"
            cause = promise.near_its_end(job, ticket)
        elif ticket.completions:
            reason, said = "a job that finished is not shown so", "though a run of it finished"
        elif not self.state.ledger.shows_ends:
            said = "and is not run again"
        symptom = self._symptom(job, reason, f"is shown {row.shown} after a fault, {said}", _LOSS)
        symptom.claim = Lasts(self.watch.grace + (ticket.kind.backoff or 0), cause)
        return symptom

    def _was_killed_in_calm(self, ticket: Ticket) -> bool:
        """A try that the system itself wasted is not one that the job has used."""
        return any(
            not self.state.met_a_fault(ticket, run.began_after, run.heard_at + SILENCE)
            for run in ticket.runs
            if run.beats and not run.ended
        )

    def _repeat(self, job: Job, ticket: Ticket) -> Symptom | None:
        promise = self.context.promise
        if ticket.completions < 2 or ticket.spec.fails or ticket.hold_asked:
            return None
        is_settled = promise.allows_a_repeat or (promise.names_completions and not promise.delivery)
        if is_settled or not promise.fault_explains_a_rerun(job):
            return None
        nodes = ", ".join(run.node for run in ticket.finished_runs[:3])
        said = f"ran to its end {ticket.completions} times after a fault ({nodes})"
        return self._symptom(job, "a job finishes twice", said, _REPEAT)

    def _restart(self, job: Job, ticket: Ticket) -> Symptom | None:
        promise = self.context.promise
        if promise.delivery != "at-most-once" or ticket.is_service:
            return None
        lag = self.checks.grace("state-regression")
        if not (restarted(self.state, job, ticket, lag) and promise.fault_explains_a_rerun(job)):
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


def _has_used_its_tries(job: Job, ticket: Ticket) -> bool:
    """A try may be spent on a worker that died before the job could write to the ledger."""
    rows = [row for _, row in job.moves if row.state not in ("pending", "held")]
    attempts = {row.attempt for row in rows if row.state == "running"} | {
        row.attempt for row in rows[-1:]
    }
    retries = max((row.retries or 0 for row in rows), default=0)
    used = max(len(ticket.runs), len(attempts), retries + 1)
    return ticket.kind.tries is not None and used >= ticket.kind.tries
