"""This check finds jobs that queue up while far fewer run at once than once did."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

from chaos.checks.invariants.base import Invariant
from chaos.checks.invariants.waiting import line_of
from chaos.checks.symptoms.symptom import Reading, Symptom
from chaos.history.events import JobsPoll
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_LEAST_PEAK = 3
"""With fewer jobs at once, a collapse cannot be told from chance."""
_LONG_WAIT = 5.0
"""A shorter wait is the time that it takes to dispatch a job, and no backlog."""
_LOOKED_AT = 200
_UNSTATED = (
    "map the workers' `capacity` to make that a finding, "
    "or set `throughput: false` if the system limits its rate"
)


class _Peak(NamedTuple):
    jobs: int
    runtime: float
    """This is the mean of those jobs' runtimes."""


class Throughput(Invariant):
    """A line of jobs is compared with its own past, so a fixed limit on it is no symptom."""

    EVENTS = (JobsPoll,)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._peaks: dict[Hashable, _Peak] = {}

    def see(self, event: JobsPoll, changes: Changes) -> Iterator[Reading]:
        state = self.state
        if event.node not in state.authority.deciders:
            return
        if (seen := state.authority.listed_at) == NEVER:
            yield Reading("", known=False)
        elif state.calm.hit or not state.calm.holds:
            # A fault that is tolerated may still take slots away.
            yield Reading("", known=False)
        else:
            running = list(filter(state.is_work, state.jobs.running()))
            self._note_peaks(running, seen)
            found = (self._collapse(line, peak, running) for line, peak in self._peaks.items())
            yield Reading("", list(islice(filter(None, found), 1)))

    def _note_peaks(self, running: list[Job], seen: float) -> None:
        runtimes: dict[Hashable, list[float]] = defaultdict(list)
        for job in running:
            ticket = job.ticket
            if ticket and ticket.spec.runtime and seen < job.since + ticket.spec.runtime:
                runtimes[line_of(job, ticket)].append(ticket.spec.runtime)
        for line, each in runtimes.items():
            if len(each) >= _LEAST_PEAK and len(each) > self._peaks.get(line, (0,))[0]:
                self._peaks[line] = _Peak(len(each), fmean(each))
                self.examined += 1

    def _collapse(self, line: Hashable, peak: _Peak, running: list[Job]) -> Symptom | None:
        state = self.state
        # With no job running or finishing, it is a standstill, and that is for `progress`.
        is_moving = running or state.now - state.last_success < _LONG_WAIT
        if 2 * len(running) > peak.jobs or not is_moving:
            return None
        waiting = list(self._waiting(line))
        if not waiting or state.now - min(job.since for job in waiting) < _LONG_WAIT:
            return None
        runtime = fmean(job.ticket.spec.runtime or 0 for job in waiting if job.ticket)
        # A dispatcher that works at a fixed rate keeps fewer short jobs running.
        expected = peak.jobs * min(runtime / peak.runtime, 1)
        if expected < max(2 * len(running), _LEAST_PEAK) or 2 * len(waiting) < expected:
            return None
        has_room = self._has_room()
        others_run = any(not (job.ticket and line_of(job, job.ticket) == line) for job in running)
        if has_room is False or (has_room is None and others_run):
            return None
        summary = (
            f"jobs queue up while only {len(running)} run at once, and earlier {peak.jobs} did"
        )
        return Symptom(
            state.authority.node_of(waiting[0]),
            "the queue",
            "far fewer jobs run at once than before",
            summary,
            state.authority.listed_at,
            unstated="" if has_room else _UNSTATED,
            blocks=None,
        )

    def _waiting(self, line: Hashable) -> Iterator[Job]:
        """Yields the jobs at the head of the queue that are of this line, and have yet to run."""
        for job in islice(self.state.jobs.ours.values(), _LOOKED_AT):
            ticket, is_fresh = job.ticket, all(row.state == "pending" for _, row in job.moves)
            is_free = ticket and job.state == "pending" and not (ticket.runs or ticket.is_bound)
            if ticket and is_free and is_fresh:
                if line_of(job, ticket) != line:
                    return  # In a strict queue, the jobs behind it wait for it.
                yield job

    def _has_room(self) -> bool | None:
        """Tells whether half the slots are free and nothing holds jobs up, or None if unknown."""
        workers = [each.worker for each in self.state.roster().listed]
        if any(not case.reported for case in self.context.obstacles()):
            return False
        workers = [each for each in workers if each.state in ("up", "completing")]
        if not workers or any(each.capacity is None for each in workers):
            return None
        held = sum(each.allocated or len(each.jobs) for each in workers)
        held = held or len(self.state.jobs.running())
        return 2 * held <= sum(each.capacity or 0 for each in workers)
