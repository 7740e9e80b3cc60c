"""What a `wait` waits for."""

from collections import Counter
from collections.abc import Callable
from random import Random

from chaos.faults.select import Names, select
from chaos.history.conditions import (
    count_ended,
    count_jobs,
    job_matches,
    named_jobs_match,
    views_differ,
    wanted,
    workers_match,
)
from chaos.history.state import State
from chaos.run.recorder import Recorder
from chaos.spec.patterns import PatternTooSlow
from chaos.spec.steps import Wait


class Conditions:
    def __init__(self, recorder: Recorder, names: Names) -> None:
        self._recorder, self._names = recorder, names
        self._finished_before: Counter[str] = Counter()
        self._retired_before: Counter[tuple[str | None, str]] = Counter()
        self.on_jobs_met: Callable[[Wait, State], None] = lambda wait, state: None
        """Sees the state at the very moment at which a wait for jobs is over."""

    def count_from_now(self) -> None:
        """Leaves out the jobs that showed the cluster to be ready."""
        with self._recorder.locked() as state:
            self._finished_before = state.finished.copy()
            self._retired_before = state.jobs.retired_as.copy()

    def wait(self, wait: Wait, since: float, timeout: float) -> bool:
        recorder = self._recorder
        with recorder.locked() as state:
            nodes = select(wait.nodes or "all", state, self._names, Random(0))
            group = str(wait.nodes) if wait.leader and wait.nodes else None
            election = state.authority.elections[group] if group else state.authority.election
            leaders = [node for at, node in election.leaders if at <= since]
        if wait.log:
            logger = None
            try:
                logger = recorder.logs.feed.wait(wait.log, nodes, since, timeout, wait.nth or 1)
            except PatternTooSlow as error:
                recorder.abort(f"a `wait` was given up: {error}")
            recorder.raise_if_stopped()
            if wait.as_:
                self._names.nodes[wait.as_] = [logger] if logger else []
            return logger is not None
        if wait.leader:
            before = leaders[-1] if leaders and wait.leader == "changed" else None
            return recorder.wait(lambda _: election.leader not in (None, before), timeout)
        if wait.view:
            return recorder.wait(lambda state: views_differ(wait, state, nodes), timeout)
        if wait.worker:
            return recorder.wait(lambda state: workers_match(wait, state, nodes), timeout)
        return recorder.wait(lambda state: self._jobs_match(wait, state), timeout)

    def laggard(self, wait: Wait) -> str | None:
        """A job that it names, and that is not as it asks."""
        with self._recorder.locked() as state:
            keys = state.families.members(self._names.keys_of(wait.job))
            return next((key for key in keys if not job_matches(wait, state, key)), None)

    def _jobs_match(self, wait: Wait, state: State) -> bool:
        if is_met := self._are_enough(wait, state):
            self.on_jobs_met(wait, state)
        return is_met

    def _are_enough(self, wait: Wait, state: State) -> bool:
        if wait.job:
            return named_jobs_match(wait, state, self._names.keys_of(wait.job))
        earlier = count_ended(wait, self._finished_before, self._retired_before)
        return count_jobs(wait, state) - earlier >= wanted(wait)
