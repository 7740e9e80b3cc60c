"""pause."""

from chaos.cluster.base import ClusterError
from chaos.faults.base import Action, at_once


class PauseAction(Action):
    def apply(self) -> None:
        at_once(self.cluster.pause, self.nodes)

    def prove(self) -> None:
        for node in self.nodes:
            if (status := self.cluster.status(node)) != "paused":
                raise ClusterError(f"{node} is {status}")

    def undo(self, nodes: list[str]) -> None:
        at_once(self._resume, nodes)

    def _resume(self, node: str) -> None:
        if self.cluster.status(node) == "paused":
            self.cluster.resume(node)
            if self.cluster.status(node) == "paused":
                raise ClusterError(f"{node} is still paused")
