"""kill, stop and restart."""

from chaos.cluster.base import ClusterError
from chaos.faults.base import Action
from chaos.history.state import State


class Down(Action):
    def prove(self) -> None:
        for node in self.nodes:
            if self.cluster.status(node) != "down":
                raise ClusterError(f"{node} is still running")

    def undo(self, nodes: list[str]) -> None:
        self.side_by_side(
            self.cluster.start, [n for n in nodes if self.cluster.status(n) == "down"]
        )


class KillAction(Down):
    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        return not state.calm.under(node, "down")

    def apply(self) -> None:
        self.side_by_side(self.cluster.kill, self.nodes)


class StopAction(Down):
    def apply(self) -> None:
        self.side_by_side(lambda node: self.cluster.stop(node, self.step.timeout.low), self.nodes)
