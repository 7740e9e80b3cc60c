"""What a `wait` waits for."""

from random import Random

from chaos.faults.select import Names, select
from chaos.history.events import FINAL
from chaos.history.nodes import NEVER
from chaos.history.state import State
from chaos.run.recorder import Recorder
from chaos.spec.steps import Wait


class Conditions:
    def __init__(self, recorder: Recorder, names: Names) -> None:
        self._recorder, self._names = recorder, names
        self._finished_before: dict[str, int] = {}

    def count_from_now(self) -> None:
        """Leaves out the jobs that showed the cluster to be ready."""
        with self._recorder.reading() as state:
            self._finished_before = dict(state.finished)

    def wait(self, wait: Wait, since: float, timeout: float) -> bool:
        recorder = self._recorder
        with recorder.reading() as state:
            nodes = select(wait.nodes or "all", state, self._names, Random(0))
            led = next((node for at, node in reversed(state.leaders) if at <= since), None)
        if wait.log:
            seen = recorder.logs.wait(wait.log, nodes, since, timeout)
            recorder.go_on()
            return seen
        if wait.leader:
            before = led if wait.leader == "changed" else None
            return recorder.wait(lambda state: state.leader not in (None, before), timeout)
        if wait.worker:
            return recorder.wait(lambda state: _workers(wait, state, nodes), timeout)
        return recorder.wait(lambda state: self._jobs(wait, state), timeout)

    def _jobs(self, wait: Wait, state: State) -> bool:
        keys = self._names.jobs.get(wait.job, []) if wait.job else list(state.jobs.live)
        count = sum(_job_matches(wait, state, key) for key in keys)
        if not wait.job and wait.state in FINAL and wait.retries is None:
            count += state.finished[wait.state] - self._finished_before.get(wait.state, 0)
        return count >= _wanted(wait, keys if wait.job else [])


def _job_matches(wait: Wait, state: State, key: str) -> bool:
    job = state.jobs.live.get(key)
    if job and state.truth_at(job) == NEVER:
        return False
    row = job.truth if job else state.jobs.last_row(key)
    if row is None:
        forgotten = job is None and state.target.forgets and state.jobs.is_retired(key)
        return forgotten and wait.state in ("succeeded", "cancelled")
    return wait.state in (None, row.state) and (row.retries or 0) >= (wait.retries or 0)


def _workers(wait: Wait, state: State, nodes: list[str]) -> bool:
    workers = [each for each in state.workers()[0] if not wait.nodes or each.name in nodes]
    count = sum(worker.state == wait.worker for worker in workers)
    return count >= _wanted(wait, nodes if wait.nodes else [])


def _wanted(wait: Wait, named: list[str]) -> int:
    """With no count given: all that it names, or else one."""
    return wait.at_least.low if wait.at_least else len(named) or 1
