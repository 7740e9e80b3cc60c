"""The `pause` fault freezes every process of some nodes."""

from typing import Literal

from chaos.cluster.base import ClusterError, Lifecycle
from chaos.cluster.needs import Need
from chaos.faults.base import Action, Sample
from chaos.history.points import Message
from chaos.spec.steps import Pause
from chaos.spec.target import Target


class PauseAction(Action):
    MAKES = Pause
    cluster: Lifecycle

    @staticmethod
    def need(step: Pause) -> Need:
        return Need(step, Lifecycle)

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        return [Sample(Pause(nodes="any"), 0.8)]

    def apply(self) -> None:
        self.side_by_side(self.cluster.pause, self.nodes)

    def prove(self) -> None:
        statuses = self.side_by_side(self.cluster.status, self.nodes)
        for node, status in zip(self.nodes, statuses, strict=True):
            if status != "paused":
                raise ClusterError(f"{node} is {status}")

    def fate_of(self, held: Message) -> Literal["passes", "waits"]:
        """Keeps a paused node's sync held, since a tracer cannot let go of a frozen process."""
        return "waits" if held.side == "sync" and held.node in self.nodes else "passes"

    def undo(self, nodes: list[str]) -> None:
        self.side_by_side(self._resume, nodes)

    def _resume(self, node: str) -> None:
        # The node is resumed whatever its status, since it can be frozen in part.
        self.cluster.resume(node)
        if self.cluster.status(node) == "paused":
            raise ClusterError(f"{node} is still paused")
