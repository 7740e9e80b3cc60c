"""This module says what a cluster that is slow to start is busy with."""

from chaos.checks.judging.settling import unread
from chaos.history.state import State
from chaos.run.run import Run

_FIRST_AFTER, _EVERY = 3.0, 10.0


class SlowStart:
    """These lines are for people to watch, and are not recorded."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._due = run.recorder.clock.true.now() + _FIRST_AFTER

    def news(self) -> str:
        """Returns a line if one is due, and must be called often."""
        run, now = self._run, self._run.recorder.clock.true.now()
        with run.recorder.locked() as state:
            if state.ready or run.recorder.stopping.is_set():
                self._due = now + _FIRST_AFTER  # A soak may start another cluster.
            if now < self._due:
                return ""
            self._due = now + _EVERY
            return run.secrets.hide(run.stage.cluster.doing or _awaited(state))


def _awaited(state: State) -> str:
    if down := [name for name, node in state.nodes.items() if not node.up]:
        return f"waiting for {', '.join(down)} to start"
    if silent := next(iter(unread(state, 0, set())), ""):
        return f"waiting, as {silent}"
    if state.authority.is_vacant:
        return "waiting for exactly one leader"
    condition = "the condition under `ready`, and " if state.target.ready else ""
    return f"waiting for {condition}a first job to succeed"
