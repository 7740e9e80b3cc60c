"""What the faults on a node's fsync and fdatasync calls share."""

from chaos.cluster.base import BadSyncs, Syncs
from chaos.cluster.needs import Need
from chaos.faults.base import Action, NoEffect
from chaos.history.state import State
from chaos.spec.steps import Fault


class SyncAction(Action):
    PROVEN_AT_END = True
    cluster: Syncs

    @staticmethod
    def need(step: Fault) -> Need:
        return Need(step, Syncs)

    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        """A process can have only one tracer."""
        kinds = {each.MAKES.KIND for each in SyncAction.__subclasses__()}
        traced = any(x.kind in kinds and node in x.nodes for x in state.calm.faults.values())
        return Action.can_hit(state, node) and not traced

    def shape(self) -> BadSyncs:
        raise NotImplementedError

    def apply(self) -> None:
        self.side_by_side(lambda node: self.cluster.spoil_syncs(node, self.shape()), self.nodes)

    def prove(self) -> None:
        self.spared = [node for node in self.nodes if not self.cluster.syncs_hit(node)]
        if self.spared == self.nodes:
            raise NoEffect(f"{', '.join(self.nodes)} called no fsync or fdatasync in that time")

    def blockers(self, state: State) -> set[str]:
        """A tracer cannot let go of a frozen process."""
        return {node for node in self.nodes if state.calm.is_held(node, "paused")}

    def undo(self, nodes: list[str]) -> None:
        self.side_by_side(self.cluster.restore_syncs, nodes)
