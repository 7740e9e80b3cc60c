"""This module lists our jobs for a system with no list, from the ledger and each job's status."""

import re
from collections.abc import Iterator

from chaos.history.events import FINAL, UNKNOWN, JobsPoll, Row
from chaos.history.jobs import Job
from chaos.history.ledger import SILENCE
from chaos.history.nodes import NEVER, OWN_LIST
from chaos.history.state import State
from chaos.history.ticket import Ticket
from chaos.observe.statuses import Status, Statuses

_TICK = re.compile(r"(.+)\.(\d{9,10})")
"""A tick's name is the name of its periodic job, a dot, and the time when it was due."""


def read_own_list(state: State, statuses: Statuses | None) -> JobsPoll:
    """Returns the list's changes, dated by when the ledger and all due statuses had been read."""
    poll = JobsPoll(node=OWN_LIST, start=state.ledger_at())
    if statuses:
        poll.start = min(poll.start, statuses.read_until(state))
        poll.error, poll.outcome = statuses.error, "unreadable" if statuses.is_misfit else "ok"
    if poll.start == NEVER:
        poll.start, poll.outcome, poll.error = state.now, "failed", "the ledger has not been read"
    if poll.answered:
        rows = ((job, _row(state, job, statuses)) for job in state.jobs.ours.values())
        poll.rows = [row for job, row in rows if row and row != job.views.get(OWN_LIST)]
        poll.rows += _new_ticks(state)
    return poll


def _new_ticks(state: State) -> Iterator[Row]:
    for name, runs in state.ledger.executions.items() if state.families.periodic else ():
        is_new = name not in state.jobs.live and name not in state.jobs.finished
        if is_new and (match := _TICK.fullmatch(name)) and match[1] in state.families.periodic:
            yield Row(name, "running", "", match[1], runs[-1].node, tick=float(match[2]))


def _row(state: State, job: Job, statuses: Statuses | None) -> Row | None:
    ticket = job.ticket
    if ticket is None or not (ticket.outcome == "accepted" or ticket.runs):
        return None
    if statuses and statuses.can_ask_about(ticket):
        status = statuses.of(job.key)
        shown, raw = _with_its_status(state, job, ticket, status), status.raw if status else ""
        raw = raw if status and shown in (status.state, "lost") else ""
    else:
        shown, raw = _by_the_ledger(state, job, ticket), ""
    row = Row(job.id or job.key, shown, raw, job.key, ticket.runs[-1].node if ticket.runs else None)
    if kin := ticket.kin:
        row.name, row.child, row.tick = kin.parent, kin.child, kin.tick
    return row


def _by_the_ledger(state: State, job: Job, ticket: Ticket) -> str:
    """Infers the job's state. A run after a success or a cancel is left to the ledger's checks."""
    if ticket.completions and not ticket.spec.fails and job.state != "cancelled":
        return "succeeded"
    if job.state == "cancelled":
        return "cancelled"
    if state.ledger.is_running(job.key):
        return "running"
    if ticket.runs and ticket.runs[-1].ended and ticket.spec.fails:
        return "failed"
    if ticket.is_stopped:
        return "cancelled"
    if not ticket.runs or ticket.runs[-1].ended:
        return "pending"
    return "failed" if ticket.was_timed_out(ticket.runs[-1]) else "lost"


def _with_its_status(state: State, job: Job, ticket: Ticket, status: Status | None) -> str:
    last = ticket.runs[-1] if ticket.runs else None
    if job.state in ("succeeded", "cancelled"):
        return job.state
    if status and status.is_current(ticket) and status.state in (*FINAL - {"lost"}, UNKNOWN):
        return status.state
    if state.ledger.is_running(job.key):
        return "running"
    if last and not (status and status.read_at > last.heard_at + SILENCE):
        return "running"  # The system has yet to say what came of that run.
    if status and status.state == "running":
        return "running"
    if ticket.completions and not ticket.spec.fails:
        return "lost"  # The job has finished, and the system has no record of that.
    if status and status.state:
        return status.state
    return "lost" if last and not last.ended else "pending"
