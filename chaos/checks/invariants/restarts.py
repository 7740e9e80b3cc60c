"""Whether a job was started again, for the checks `continuity` and `delivery`."""

from itertools import pairwise

from chaos.history.jobs import Job, later_attempt
from chaos.history.state import State
from chaos.history.ticket import Ticket


def restarted(state: State, job: Job, ticket: Ticket, lag: float) -> tuple[float, float] | None:
    """When its run was given up, as a span. `lag` is how far behind a replica may be.

    A retry after a run that we told to fail is no restart, and nor is a release after our hold.
    """
    if ticket.hold_asked or ticket.overruns:
        return None
    if not state.target.has_ledger:
        is_retried = ticket.spec.fails or ticket.planned_retries
        return None if is_retried else _shown_restarted(job, lag)
    pairs = list(pairwise(ticket.runs))
    if ticket.spec.fails:
        cut_short = [pair for pair in pairs if not pair[0].ended and pair[0].start < pair[1].start]
        pairs = cut_short if state.target.ledger else []
    elif len(pairs) <= ticket.planned_retries:
        pairs = []
    if not pairs:
        return None
    earlier, later = next((pair for pair in pairs if not pair[0].ended), pairs[-1])
    return min(earlier.heard_at, later.started_at), later.started_at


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
