"""What the system promises for a job that a fault reached, for the checks that depend on that."""

from chaos.checks.symptoms.symptom import FORBIDDEN, Claim, Happened
from chaos.history.jobs import Job
from chaos.history.nodes import STEADY
from chaos.history.state import State
from chaos.history.ticket import Ticket
from chaos.spec.scenario import Scenario


class Promise:
    def __init__(self, scenario: Scenario, state: State) -> None:
        checks = scenario.checks
        self._state, self.delivery = state, scenario.delivery
        self.allows_a_loss = self.delivery in ("at-most-once", "best-effort")
        self.allows_a_repeat = self.delivery in ("at-least-once", "best-effort")
        self.names_double_run = scenario.names_double_run
        self.names_completions = getattr(checks.get("outcome"), "completions", None) is not None
        self._harmless_outage = getattr(checks.get("continuity"), "outage", 0.0)
        self._reach = max(checks.grace("stuck-running"), STEADY)
        """For how long a system may take to act on what happened to a job."""

    def had_an_outage(self, ticket: Ticket) -> bool:
        """Whether in the job's life the cluster was out for longer than it is to ride out."""
        state = self._state
        outage = max(ticket.outage, 0 if ticket.end else state.calm.outage(state.now))
        return outage > self._harmless_outage

    def fault_explains_a_rerun(self, job: Job) -> bool:
        """A fault just after a job's end counts too, since it can lose the record of that end."""
        state, ticket = self._state, job.ticket
        if ticket is None:
            return False
        if state.is_touched(ticket) or self.had_an_outage(ticket):
            return True
        ends = [run.heard_at for run in ticket.finished_runs]
        ends += [at for at, row in job.moves if row.state == "succeeded"]
        if not ends:
            return False
        first = min(ends)
        rerun_at = min(
            (x.started_at for x in ticket.runs if x.started_at > first), default=state.now
        )
        return state.met_a_fault(ticket, first, min(first + self._reach, rerun_at))

    def claim_of_a_rerun(self, job: Job, at: float, *, is_named: bool) -> Claim | None:
        """None if it is allowed. If its check `is_named`, the check holds whatever is promised."""
        if is_named or not self.allows_a_repeat:
            return FORBIDDEN
        return None if self.fault_explains_a_rerun(job) else self.near(job, at, at)

    def near(self, job: Job, first: float, last: float) -> Happened:
        """The time in which lies the cause of what happened to the job between these two."""
        born = job.ticket.asked_at - job.ticket.unseen_for if job.ticket else 0.0
        return Happened(max(born, first - self._reach), last)

    def near_its_end(self, job: Job, ticket: Ticket) -> Happened:
        """Its last run may have died a while before the system showed that."""
        died_at = max((run.heard_at for run in ticket.runs), default=ticket.ended_at)
        return self.near(job, min(died_at, ticket.ended_at), ticket.ended_at)
