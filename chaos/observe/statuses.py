"""This module asks for the status of one job at a time, with a limit on calls a second."""

import math
from heapq import nsmallest
from typing import NamedTuple

from chaos.cluster.base import NoAnswer
from chaos.history.events import FINAL, Asked
from chaos.history.jobs import Job
from chaos.history.journal import Journal
from chaos.history.ledger import SILENCE
from chaos.history.nodes import NEVER
from chaos.history.state import State
from chaos.history.ticket import Ticket
from chaos.observe import fields as field
from chaos.observe.answer import Answer, Failed, Unreadable
from chaos.observe.caller import Caller
from chaos.observe.operator import job_values
from chaos.observe.table import Table
from chaos.spec.calls import Observation
from chaos.spec.topics import JOB

CALLS_A_SECOND, _AT_ONCE = 20, 4
_NOT_FOUND = 404
_AGAIN = 0.25
"""An urgent status is read this often, in seconds."""


class Status(NamedTuple):
    read_at: float
    state: str
    """The state is empty if the system knows nothing of the job."""
    raw: str

    def is_current(self, ticket: Ticket) -> bool:
        """Tells whether the status was read late enough to speak of the job's last run.

        A failure may be of an earlier run, or of a timeout that the last run has outlived.
        """
        if not ticket.runs:
            return True
        last, is_as_asked = ticket.runs[-1], ticket.spec.fails and len(ticket.runs) == 1
        may_be_stale = self.state == "failed" and not is_as_asked
        return self.read_at >= (last.heard_at + SILENCE if may_be_stale else last.began_after)


def read_status(entry: Observation, answer: Answer) -> tuple[str, str]:
    """Returns our name for the state, and the system's. Raises Failed or Unreadable."""
    if answer.status != "ok" and answer.http_status != _NOT_FOUND:
        raise Failed
    rows = Table(entry, JOB.fields).read(answer) if answer.status == "ok" else []
    if not rows or rows[-1]["state"] in (None, ""):
        return "", "no status"
    return field.state(field.required(rows[-1], "state"), entry.states, JOB.states)


class Statuses:
    def __init__(self, entry: Observation, caller: Caller, journal: Journal) -> None:
        self._entry, self._caller, self._journal = entry, caller, journal
        self._statuses: dict[str, Status] = {}
        self._tried_at: dict[str, float] = {}
        self._needs_an_id, self._turn = "job.id" in entry.placeholders, 0
        self.error, self.is_misfit = "", False
        """These hold the last call's error, and whether that error was Unreadable."""

    def of(self, key: str) -> Status | None:
        return self._statuses.get(key)

    def can_ask_about(self, ticket: Ticket) -> bool:
        """Tells whether the call can name the job. Only its own submit gives a job an id."""
        has_an_id = ticket.outcome == "accepted" and not ticket.kin
        return not ticket.is_tick and (has_an_id or not self._needs_an_id)

    def read_until(self, state: State) -> float:
        """Returns the time before which every status that was called for has been read."""
        times = (self._called_for_at(state, job) for job in state.jobs.ours.values())
        return min(times, default=math.inf)

    def _called_for_at(self, state: State, job: Job) -> float:
        """Returns since when a read of the job's status has been called for, or infinity.

        The end of a run, its silence and a cancel each call for a read that begins afterwards.
        """
        ticket, status = job.ticket, self._statuses.get(job.key)
        if ticket is None or not self._is_open(job):
            return math.inf
        times = [ticket.cancelled_at]
        if ticket.runs and not state.ledger.is_running(job.key):
            last = ticket.runs[-1]
            times += [last.heard_at] * last.ended + [last.heard_at + SILENCE]
        read_at = status.read_at if status else NEVER
        return min((each for each in times if each >= read_at), default=math.inf)

    def _is_open(self, job: Job) -> bool:
        """Tells whether to ask about the job. One that ended as asked must first run again."""
        ticket, status = job.ticket, self._statuses.get(job.key)
        if (
            ticket is None
            or not self.can_ask_about(ticket)
            or job.state in ("succeeded", "cancelled")
        ):
            return False
        if status and status.state in FINAL:
            may_be_put_right = status.state == "failed" and not ticket.spec.fails
            return may_be_put_right or not status.is_current(ticket)
        return ticket.outcome == "accepted" or bool(ticket.runs)

    def ask_some(self) -> float:
        """Asks about a batch of jobs, and returns the least time from its start to the next."""
        with self._journal.locked() as state:
            for table in (self._statuses, self._tried_at):
                for key in table.keys() - state.jobs.ours.keys():
                    del table[key]
            nodes = list(filter(state.awake, state.target.members(self._entry.nodes)))
            nodes = list(filter(state.should_answer, nodes)) or nodes
            jobs = [job_values(state, Asked(0, "job", "", key)) for key in self._most_due(state)]
        if not nodes:
            self.error = "no node that gives it is up"
        elif jobs:
            self._turn += 1
            node = nodes[self._turn % len(nodes)]
            self._journal.clock.side_by_side(lambda job: self._ask(node, job), jobs)
        return max(len(jobs), 1) / CALLS_A_SECOND

    def _most_due(self, state: State) -> list[str]:
        now, due = self._journal.now(), []
        for job in filter(self._is_open, state.jobs.ours.values()):
            tried_at, is_urgent = self._tried_at.get(job.key, NEVER), self._is_urgent(state, job)
            if now - tried_at >= (
                min(_AGAIN, self._entry.every) if is_urgent else self._entry.every
            ):
                due.append((not is_urgent, tried_at, job.key))
        return [key for _, _, key in nsmallest(_AT_ONCE, due)]

    def _is_urgent(self, state: State, job: Job) -> bool:
        has_ended = job.ticket and job.ticket.runs and job.ticket.runs[-1].ended
        return self._called_for_at(state, job) < self._journal.now() + SILENCE * bool(has_ended)

    def _ask(self, node: str, job: dict[str, object]) -> None:
        key, began, status = str(job["name"]), self._journal.now(), None
        error, is_misfit = "", False
        try:
            answer = self._caller.ask(JOB.name, self._entry, node, job)
            status = Status(began, *read_status(self._entry, answer))
        except Failed:
            error = self._caller.excerpt(answer)
        except (NoAnswer, Unreadable) as trouble:
            error, is_misfit = self._caller.safe(str(trouble)), isinstance(trouble, Unreadable)
        with self._journal.locked():
            self._tried_at[key], self.error, self.is_misfit = began, error, is_misfit
            if status:
                self._statuses[key] = status
