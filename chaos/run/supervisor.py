"""The supervisor starts a node again, as its restart policy would or after a fault of ours."""

from contextlib import suppress
from functools import partial

from chaos.cluster.base import ClusterError, Runtime
from chaos.history.exits import exited_under_a_fault, loops
from chaos.history.journal import Stopped
from chaos.history.nodes import STEADY
from chaos.history.state import State
from chaos.run.recorder import Recorder

# Like Docker's, the pause doubles with each brief life. Ours stops sooner, to keep runs short.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 3.2
_LOOK_EVERY = 1.0


class Supervisor:
    def __init__(self, cluster: Runtime, recorder: Recorder) -> None:
        self._cluster, self._recorder = cluster, recorder
        self._closed = recorder.clock.flag()
        self._starting = {name: recorder.clock.lock() for name in cluster.target.nodes}
        self._tended: set[str] = set()

    def start(self) -> None:
        for name, node in self._cluster.target.nodes.items():
            if node.supervised:
                self.tend(name)

    def tend(self, name: str) -> None:
        with self._recorder.locked():
            is_new = name not in self._tended
            self._tended.add(name)
        if is_new:
            self._recorder.clock.start(partial(self._tend, name))

    def stop(self) -> None:
        """Waits for a start that is under way, or a teardown could miss that node."""
        self._closed.set()
        for lock in self._starting.values():
            with lock:
                pass

    def will_revive(self, state: State, name: str) -> bool:
        """A node that loops is left down, so that the rest of the cluster can come to rest."""
        node, checks = state.nodes[name], self._recorder.judge.scenario.checks
        died_late = node.up_since > node.may_exit_until and exited_under_a_fault(
            state, checks, name
        )
        is_hopeless = loops(state, checks, name) and not state.hazards.between(
            node.up_since - STEADY, state.now, "service"
        )
        return (
            (state.target.nodes[name].supervised or (died_late and name in self._tended))
            and node.life > 0
            and not (node.up or state.calm.is_meant_to_be_down(name) or is_hopeless)
        )

    def revive(self, name: str) -> None:
        """Everyone who starts a node must come through here, or it might be started twice."""
        with self._starting[name]:
            if not self._closed.is_set() and self._cluster.status(name) == "down":
                self._cluster.start(name)

    def _tend(self, name: str) -> None:
        recorder, is_due = self._recorder, partial(self.will_revive, name=name)
        with suppress(Stopped):
            while not self._closed.is_set():
                if not recorder.wait(is_due, _LOOK_EVERY):
                    continue
                with recorder.locked() as state:
                    doublings = min(max(state.nodes[name].brief_lives - 1, 0), 10)
                self._closed.wait(min(_FIRST_PAUSE * 2**doublings, _LONGEST_PAUSE))
                self._revive_if_due(name)

    def _revive_if_due(self, name: str) -> None:
        with self._starting[name]:
            with self._recorder.locked() as state:
                due = self.will_revive(state, name) and not self._closed.is_set()
            try:
                if due and self._cluster.status(name) == "down":
                    self._cluster.start(name)
            except ClusterError as error:
                self._recorder.abort(f"{name} could not be started again: {error}")
