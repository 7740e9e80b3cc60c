"""This module applies `kill`, `pause` and `signal` to one process of a node."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

from chaos.cluster.base import ClusterError, Process, Processes
from chaos.cluster.needs import Need
from chaos.faults.base import Action, NoEffect, Tools
from chaos.faults.select import Picker
from chaos.faults.syncs import is_traced
from chaos.history.events import Doubted
from chaos.history.state import State
from chaos.spec.dump import in_words, to_data
from chaos.spec.steps import Effect, Fault, JobProcess, Kill, Pause, Signal

_NAME_LENGTH = 15
"""Linux keeps only this many characters of a process's name."""
_LOOK_EVERY, _TO_OBEY, _TO_SHUT_DOWN = 0.02, 5.0, 15.0


class _Run(NamedTuple):
    job: str
    mark: str
    """The run's mark begins with the pid of the ledger's script."""


class ProcessAction(Action):
    """Hits one process. No target tolerates this, as we cannot know what the process is for.

    To bring a process back is the system's job. The undo starts only a node that has exited.
    """

    step: Kill | Pause | Signal
    cluster: Processes

    def __init__(self, step: Fault, nodes: list[str], others: list[str], tools: Tools) -> None:
        super().__init__(step, nodes, others, tools)
        self._victims: dict[str, Process] = {}
        self._names: set[str] = set()
        self._runs: dict[str, _Run] = {}
        """If the fault is for a job's process, this holds the job's run on each node."""

    @staticmethod
    def need(step: Fault) -> Need:
        return Need(step, Processes)

    @classmethod
    def aim(cls, step: Kill | Pause | Signal, picker: Picker, tools: Tools) -> Self | None:
        """Avoids pausing a process twice, since the first pause to end would end both."""
        state = picker.state
        taken = {
            node
            for fault in state.calm.faults.values()
            for node in fault.nodes
            if fault.kind == step.KIND == "pause"
            and fault.effect == "part"
            and fault.step["pause"]["process"] == to_data(step.process)
        }
        runs = _runs(step.process, picker) if isinstance(step.process, JobProcess) else None
        free = (set(state.nodes) if runs is None else set(runs)) - taken
        if not (nodes := picker.select(step.nodes, lambda x: x in free and cls.can_hit(state, x))):
            return None
        action = cls(step, nodes, [], tools)
        action._runs = runs or {}
        return action

    @property
    def _title(self) -> str:
        process = self.step.process
        return process if isinstance(process, str) else "the job's process"

    @property
    def undone_as(self) -> Effect:
        if isinstance(self.step, Signal):
            return "down" if self.step.fatal else "none"
        return self.step.EFFECT

    @property
    def effect(self) -> Effect:
        return "none" if self.undone_as == "none" else "part"

    @property
    def has_missed(self) -> bool:
        return not self._victims

    def apply(self) -> None:
        self.side_by_side(self._hit, self.nodes)
        self.spared = [node for node in self.nodes if node not in self._victims]
        if not self._victims:
            where, names = ", ".join(self.nodes), ", ".join(sorted(self._names)) or "none"
            what = "runs the job" if self._runs else f"is named {self._title}"
            raise NoEffect(f"no process of {where} {what}; there are {names}")

    def _hit(self, node: str) -> None:
        step, processes = self.step, self.cluster.processes(node)
        self._names.update(each.name for each in processes)
        if victim := next(self._matching(node, processes), None):
            self._victims[node] = victim
            other = "SIGSTOP" if isinstance(step, Pause) else "SIGKILL"
            self.cluster.signal_process(
                node, victim, step.signal if isinstance(step, Signal) else other
            )

    def _matching(self, node: str, processes: list[Process]) -> Iterator[Process]:
        if not (run := self._runs.get(node)):
            name = self._title[:_NAME_LENGTH]
            return (each for each in processes if each.name[:_NAME_LENGTH] == name)
        pid = run.mark.partition("-")[0]
        # A job may have its own pid namespace, so out here its pid may be another process's.
        parents = [
            each.parent
            for each in processes
            if str(each.pid) == pid and run.job in self.cluster.arguments(node, each)
        ]
        return (each for each in processes if each.pid in parents)

    def prove(self) -> None:
        patience = max(self.tools.cluster.target.start_timeout, _TO_SHUT_DOWN)
        for node in self._victims:
            title = f"{self._title} on {node}"
            if isinstance(self.step, Pause):
                if not self._await(node, lambda now: now is None or now.is_stopped, _TO_OBEY):
                    raise ClusterError(f"{title} is still running")
                if not self._find(node):
                    raise NoEffect(f"{title} ended before it could be paused")
            elif self.effect == "part" and not self._await(node, lambda now: not now, patience):
                raise NoEffect(f"{title} had not exited after {patience:g}s")

    def _find(self, node: str) -> Process | None:
        victim = self._victims[node]
        return next((each for each in self.cluster.processes(node) if each[:3] == victim[:3]), None)

    def _await(self, node: str, holds: Callable[[Process | None], bool], timeout: float) -> bool:
        journal = self.tools.journal
        deadline = journal.now() + timeout * journal.clock.speed
        while not holds(self._find(node)):
            if journal.now() > deadline:
                return False
            journal.sleep_until(journal.now() + _LOOK_EVERY)
        return True

    def blockers(self, state: State) -> set[str]:
        """Returns the nodes that are paused whole, in which no one process may be woken."""
        nodes = self.nodes if isinstance(self.step, Pause) else []
        return {node for node in nodes if state.calm.is_held(node, "paused")}

    def undo(self, nodes: list[str]) -> None:
        self.side_by_side(self._restore, nodes)

    def _restore(self, node: str) -> None:
        if not (isinstance(self.step, Pause) and node in self._victims):
            return
        if (victim := self._find(node)) is None:
            return
        with self.tools.journal.locked() as state:
            # A tracer's own stops look the same as ours.
            can_tell = not is_traced(state, node)
        if can_tell and not victim.is_stopped:
            step = in_words(self.step)
            said = f"`{step}` did not last: something had woken the process on {node}"
            self.tools.journal.record(Doubted(said, "fault", node, step=step))
        self.cluster.signal_process(node, victim, "SIGCONT")
        if can_tell and not self._await(node, lambda now: not (now and now.is_stopped), _TO_OBEY):
            raise ClusterError(f"{self._title} on {node} is still paused")


def _runs(process: JobProcess, picker: Picker) -> dict[str, _Run]:
    """Returns, by node, the newest of the job's runs that the ledger shows alive."""
    state = picker.state
    is_any = process.running == "any" and "any" not in picker.names.jobs
    keys = state.families.members(picker.names.keys_of(process.running))
    return {
        run.node: _Run(key, run.mark)
        for key in (state.jobs.ours if is_any else keys)
        for run in state.ledger.beating(key)
    }
