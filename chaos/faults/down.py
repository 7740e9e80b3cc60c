"""This module has `kill`, `stop` and `restart`, and the base of faults that may end a node."""

from typing import ClassVar, Literal

from chaos.cluster.base import ClusterError, Lifecycle
from chaos.cluster.needs import Need
from chaos.faults.base import Action, NoEffect, Sample, Tools
from chaos.history.points import Message
from chaos.history.state import State
from chaos.spec.steps import Fault, JobProcess, Kill, Restart, Stop
from chaos.spec.target import Target


class Down(Action):
    cluster: Lifecycle

    @staticmethod
    def need(step: Fault) -> Need:
        return Need(step, Lifecycle)

    def prove(self) -> None:
        statuses = self.side_by_side(self.cluster.status, self.nodes)
        for node, status in zip(self.nodes, statuses, strict=True):
            if status != "down":
                raise ClusterError(f"{node} is still running")

    def await_exit(self, timeout: float = 0) -> None:
        """Waits for the nodes to exit, allowing them at least as long to drain as to start."""
        journal = self.tools.journal
        timeout = max(timeout, self.tools.cluster.target.start_timeout, 15) * journal.clock.speed
        if not journal.wait(lambda state: not any(state.nodes[n].up for n in self.nodes), timeout):
            raise NoEffect(f"{', '.join(self.nodes)} had not exited after {timeout:g}s")

    def undo(self, nodes: list[str]) -> None:
        self.side_by_side(self.tools.crew.revive, nodes)


class KillAction(Down):
    MAKES = Kill

    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        return not state.calm.under(node, "down")

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        # The system must tell a killed process, as by the OOM killer, from a job that fails.
        of_a_job = Sample(Kill(nodes="any", process=JobProcess("any")), 0.9)
        return [Sample(Kill(nodes="any"), 1), *[of_a_job] * target.ledger]

    def apply(self) -> None:
        self.side_by_side(self.cluster.kill, self.nodes)

    def fate_of(self, held: Message) -> Literal["passes", "lost"]:
        return "lost" if held.node in self.nodes or held.to in self.nodes else "passes"


class StopAction(Down):
    MAKES: ClassVar[type[Fault]] = Stop
    IS_GRADUAL = True
    step: Stop | Restart

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        return [Sample(Stop(nodes="any"), 0.3)]

    def apply(self) -> None:
        timeout = self.step.timeout.low / self.tools.journal.clock.speed
        self.side_by_side(lambda node: self.cluster.stop(node, timeout), self.nodes)


class RestartAction(StopAction):
    MAKES = Restart

    def __init__(self, step: Restart, nodes: list[str], others: list[str], tools: Tools) -> None:
        super().__init__(step, nodes, others, tools)
        self.is_undone_at_once = not step.for_

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        return [Sample(Restart(nodes="any"), 0.2)]
