"""throttle."""

import math

from chaos.cluster.base import ClusterError
from chaos.faults.base import Action
from chaos.history.state import State


class ThrottleAction(Action):
    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        throttled = any(
            f.kind == "throttle" and node in f.nodes for f in state.calm.faults.values()
        )
        return Action.can_hit(state, node) and not throttled

    def apply(self) -> None:
        for node in self.nodes:
            self.cluster.throttle(node, self.step.cpus)

    def prove(self) -> None:
        for node in self.nodes:
            if not math.isclose(self.cluster.throttled(node) or 0, self.step.cpus, rel_tol=0.01):
                raise ClusterError(f"the processor limit of {node} has not changed")

    def undo(self, nodes: list[str]) -> None:
        for node in nodes:
            self.cluster.throttle(node, None)
            if self.cluster.throttled(node) is not None:
                raise ClusterError(f"{node} is still throttled")
