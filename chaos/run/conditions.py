"""This module decides what a `wait` waits for."""

import math
from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Literal

from chaos.faults.select import Names, select
from chaos.history.conditions import (
    being_asked,
    count_ended,
    count_jobs,
    has_no_tick,
    has_one_leader,
    job_matches,
    named_jobs_match,
    tried_at,
    views_differ,
    wanted,
    workers_match,
)
from chaos.history.election import Election
from chaos.history.state import State
from chaos.run.recorder import Recorder
from chaos.spec.patterns import PatternTooSlow
from chaos.spec.steps import Wait

Outcome = Literal["met", "missed", "unread"]
"""A wait is `unread` if no read began in its time, so that it may have been met unseen."""
_LAST_READ = 1.0
"""The read that is made at the timeout is waited for this long."""
_AT_ONCE = 0.1
"""A read that we ask for begins within this time, unless another is under way."""


class Conditions:
    def __init__(self, recorder: Recorder, names: Names) -> None:
        self._recorder, self._names = recorder, names
        self._finished_before: Counter[str] = Counter()
        self._retired_before: Counter[tuple[str | None, str]] = Counter()
        self.on_jobs_met: Callable[[Wait, State], None] = lambda wait, state: None
        """This sees the state at the very moment at which a wait for jobs is over."""

    def count_from_now(self) -> None:
        """Leaves out the jobs that showed the cluster to be ready."""
        with self._recorder.locked() as state:
            self._finished_before = state.finished.copy()
            self._retired_before = state.jobs.retired_as.copy()

    def wait(self, wait: Wait, since: float, timeout: float) -> bool:
        """Waits for a condition that is no step, so any read from `since` on can meet it."""
        if wait.log:
            return self._await_line(wait, since, timeout)
        return self._recorder.wait(self._test(wait, since, since), timeout)

    def wait_as_step(self, wait: Wait, since: float, hurry: Callable[[str], None]) -> Outcome:
        """Only a read that begins from now on meets it. Some conditions look back to `since`."""
        recorder, timeout = self._recorder, wait.timeout.low
        if wait.log:
            return "met" if self._await_line(wait, since, timeout) else "missed"
        began = recorder.now()
        is_met, reads = self._test(wait, since, began), _Reads(wait, self._nodes(wait), began)

        def look(state: State) -> bool:
            reads.note(state)
            return is_met(state)

        hurry(reads.topic)
        if recorder.wait(look, timeout):
            return "met"
        if wait.optional:
            return "missed"
        # It may have come true since the last read, or no read may have come back yet.
        deadline = recorder.now()
        hurry(reads.topic)
        recorder.wait(lambda state: look(state) or reads.are_in(state, deadline), _LAST_READ)
        recorder.wait(lambda state: look(state) or reads.are_in(state, began), self._slowest(reads))
        with recorder.locked() as state:
            if is_met(state):
                return "met"
            return "missed" if reads.were_in_time(state, deadline) else "unread"

    def _slowest(self, reads: "_Reads") -> float:
        """Returns the time for a read that is under way, and for the one after it."""
        entries = self._recorder.judge.scenario.target.observe.entries(reads.topic)
        return 2 * sum(entry.timeout for entry in entries)

    def _nodes(self, wait: Wait) -> list[str]:
        with self._recorder.locked() as state:
            return select(wait.nodes or "all", state, self._names, Random(0))

    def _await_line(self, wait: Wait, since: float, timeout: float) -> bool:
        recorder, nodes, logger = self._recorder, self._nodes(wait), None
        assert wait.log
        try:
            logger = recorder.logs.feed.wait(wait.log, nodes, since, timeout, wait.nth or 1)
        except PatternTooSlow as error:
            recorder.abort(f"a `wait` was given up: {error}")
        recorder.raise_if_stopped()
        if wait.as_:
            self._names.nodes[wait.as_] = [logger] if logger else []
        return logger is not None

    def _test(self, wait: Wait, since: float, read_since: float) -> Callable[[State], bool]:
        nodes = self._nodes(wait)
        if ahead := wait.no_tick_for:
            return lambda state: has_no_tick(state, ahead.low)
        if wait.leader:
            with self._recorder.locked() as state:
                election = _election(wait, state)
                leaders = [node for at, node in election.leaders if at <= since]
            if wait.leader == "present":
                return lambda state: has_one_leader(election, state, read_since)
            return lambda _: election.leader not in (None, *leaders[-1:])
        if wait.view:
            return lambda state: views_differ(wait, state, nodes, read_since)
        if wait.worker:
            return lambda state: workers_match(wait, state, nodes, read_since)
        return lambda state: self._jobs_match(wait, state, read_since)

    def laggard(self, wait: Wait) -> str | None:
        """Returns a job that the wait names, and that is not as it asks."""
        with self._recorder.locked() as state:
            keys = state.families.members(self._names.keys_of(wait.job))
            return next((key for key in keys if not job_matches(wait, state, key)), None)

    def _jobs_match(self, wait: Wait, state: State, since: float) -> bool:
        if is_met := self._are_enough(wait, state, since):
            self.on_jobs_met(wait, state)
        return is_met

    def _are_enough(self, wait: Wait, state: State, since: float) -> bool:
        if wait.job:
            return named_jobs_match(wait, state, self._names.keys_of(wait.job), since)
        earlier = count_ended(wait, self._finished_before, self._retired_before)
        return count_jobs(wait, state, since) - earlier >= wanted(wait)


class _Reads:
    """One step's condition depends on these reads."""

    def __init__(self, wait: Wait, nodes: list[str], began: float) -> None:
        self._wait, self._nodes, self._began = wait, nodes, began
        self.topic = "leader" if wait.leader else "workers" if wait.worker else "jobs"
        self._first_at = math.inf

    def note(self, state: State) -> None:
        if self._first_at == math.inf:
            fresh = (start for start in self._starts(state) if start >= self._began)
            self._first_at = min(fresh, default=math.inf)

    def are_in(self, state: State, since: float) -> bool:
        return all(start >= since for start in self._starts(state))

    def were_in_time(self, state: State, deadline: float) -> bool:
        """With no node to ask, it is the system that fell short, and not our reading."""
        is_timely = self._first_at <= deadline + _AT_ONCE or not self._starts(state)
        return is_timely and self.are_in(state, self._began)

    def _starts(self, state: State) -> list[float]:
        wait = self._wait
        if wait.leader:
            nodes = list(_election(wait, state).candidates)
        elif wait.worker:
            nodes = state.target.observed("workers")
        else:
            nodes = state.authority.deciders + (self._nodes if wait.view else [])
        return [tried_at(state, node, self.topic) for node in being_asked(state, nodes, self.topic)]


def _election(wait: Wait, state: State) -> Election:
    return state.authority.elections[str(wait.nodes)] if wait.nodes else state.authority.election
