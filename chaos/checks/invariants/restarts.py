"""This module tells whether a job was started again, though we did not call for that."""

from itertools import pairwise

from chaos.history.jobs import Job, later_attempt
from chaos.history.ledger import Execution
from chaos.history.state import State
from chaos.history.ticket import Ticket


def reruns(state: State, ticket: Ticket) -> list[tuple[Execution, Execution]]:
    """Returns each pair of a run and the next, if nothing of ours called for the next."""
    retries_left, found = ticket.planned_retries, []
    for earlier, later in pairwise(ticket.runs):
        if ticket.was_timed_out(earlier) or _was_stopped_by_a_hold(ticket, earlier, later):
            continue
        # A user's ledger may be read from several nodes, so an end can come in late.
        has_failed = earlier.ended or not state.target.ledger or later.start < earlier.start
        if ticket.spec.fails and has_failed:
            continue
        if retries_left and has_failed:
            retries_left -= 1
            continue
        found.append((earlier, later))
    return found


def _was_stopped_by_a_hold(ticket: Ticket, earlier: Execution, later: Execution) -> bool:
    """A hold can race a start, and can come just before the system hears of an end."""
    if ticket.held_at is None:
        return False
    return not earlier.ended or earlier.began_after <= ticket.held_at <= later.started_at


def restarted(state: State, job: Job, ticket: Ticket, lag: float) -> tuple[float, float] | None:
    """Returns the span in which a run was given up. A replica may be `lag` behind."""
    if not state.target.has_ledger:
        is_ours = ticket.may_fail or ticket.planned_retries or ticket.hold_asked
        return None if is_ours else _shown_restarted(job, lag)
    for earlier, later in reruns(state, ticket)[-1:]:
        return min(earlier.heard_at, later.started_at), later.started_at
    return None


def _shown_restarted(job: Job, lag: float) -> tuple[float, float] | None:
    first = next((move for move in job.moves if move.row.state == "running"), None)
    if first is None:
        return None
    for at, row in job.moves:
        if at <= first.at or row.state not in ("pending", "running"):
            continue
        # Just after a start, `pending` is what a replica that lags would show.
        is_back = row.state == "pending" and at > first.at + lag
        if is_back or later_attempt(row, first.row) is not False:
            return at, at
    return None
