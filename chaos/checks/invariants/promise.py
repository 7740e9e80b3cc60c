"""Several checks depend on what the system promises for a job that a fault reached."""

from chaos.checks.invariants.restarts import reruns
from chaos.checks.symptoms.symptom import FORBIDDEN, Claim, Happened
from chaos.history.jobs import Job
from chaos.history.ledger import SILENCE, Execution
from chaos.history.nodes import NEVER, STEADY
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
        """A system may take this long to act on what happened to a job."""

    def had_an_outage(self, ticket: Ticket) -> bool:
        """Tells whether, in the job's life, the cluster was out for longer than it may be."""
        state = self._state
        outage = max(ticket.outage, 0 if ticket.end else state.calm.outage(state.now))
        return outage > self._harmless_outage

    def was_reached(self, job: Job) -> bool:
        """A fault just after a job's end counts too, since it can lose the record of that end."""
        state, ticket = self._state, job.ticket
        if ticket is None:
            return False
        if state.is_touched(ticket) or self.had_an_outage(ticket):
            return True
        ends = [run.heard_at for run in ticket.finished_runs]
        ends += [at for at, row in job.moves if row.state == "succeeded"]
        first = min(ends, default=state.now)
        rerun_at = min(
            (x.started_at for x in ticket.runs if x.started_at > first), default=state.now
        )
        return bool(ends) and state.met_a_fault(ticket, first, min(first + self._reach, rerun_at))

    def unexplained_repeat(self, ticket: Ticket) -> Execution | None:
        """Returns a run that came after a finished one, or beside one, with no fault near it."""
        state, came_back_at = self._state, NEVER
        for number, (earlier, later) in enumerate(reruns(state, ticket)):
            # A fault just before a run can have queued the job twice, but not again and again.
            start = max(earlier.began_after - (STEADY if number else self._reach), ticket.born_at)
            end = min(earlier.heard_at + self._reach, later.started_at)
            was_killed = not earlier.ended and earlier.last <= later.start
            if was_killed or state.met_a_fault(ticket, start, end):
                # A broker that is slow to come back then delivers all the copies that it has.
                if later.started_at > earlier.heard_at + STEADY:
                    came_back_at = later.started_at
            elif later.started_at > came_back_at + STEADY:
                return later
        return None

    def fault_explains_a_rerun(self, job: Job) -> bool:
        return self.was_reached(job) and not (job.ticket and self.unexplained_repeat(job.ticket))

    def claim_of_a_rerun(self, job: Job, at: float, *, is_named: bool) -> Claim | None:
        """Returns None if the rerun is allowed. A check that `is_named` holds in any case."""
        if is_named or not self.allows_a_repeat:
            return FORBIDDEN
        return None if self.fault_explains_a_rerun(job) else self.near(job, at, at)

    def near(self, job: Job, first: float, last: float) -> Happened:
        """Returns the time that holds the cause of what happened between `first` and `last`."""
        born = job.ticket.born_at if job.ticket else 0.0
        return Happened(max(born, first - self._reach), last)

    def was_lost_to_a_fault(self, ticket: Ticket, run: Execution) -> bool:
        """Tells whether a fault can have killed the run, or can have lost the report of its end."""
        if run.ended:
            end = min(run.heard_at + self._reach, ticket.ended_at)
        else:
            end = ticket.last_possible(run) + SILENCE
        return self._state.met_a_fault(ticket, run.began_after, end)

    def near_its_end(self, job: Job, ticket: Ticket) -> Happened:
        """The job's last run may have died a while before the system showed that."""
        died_at = max((run.heard_at for run in ticket.runs), default=ticket.ended_at)
        return self.near(job, min(died_at, ticket.ended_at), ticket.ended_at)
