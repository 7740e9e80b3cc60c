"""The `throttle` fault limits the processor time of some nodes."""

import math

from chaos.cluster.base import ClusterError, Processors
from chaos.cluster.needs import Need
from chaos.faults.base import Action, Sample
from chaos.history.state import State
from chaos.spec.steps import Throttle
from chaos.spec.target import Target


class ThrottleAction(Action):
    MAKES = Throttle
    step: Throttle
    cluster: Processors

    @staticmethod
    def need(step: Throttle) -> Need:
        return Need(step, Processors)

    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        throttled = any(
            f.kind == Throttle.KIND and node in f.nodes for f in state.calm.faults.values()
        )
        return Action.can_hit(state, node) and not throttled

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        return [Sample(Throttle(nodes="any", cpus=0.05), 0.1)]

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
