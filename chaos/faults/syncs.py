"""This module is the base of the faults on a node's fsync and fdatasync calls."""

from chaos.cluster.base import BadSyncs, Syncs
from chaos.cluster.needs import Need
from chaos.faults.base import Action, NoEffect, Tools
from chaos.history.state import State
from chaos.spec.steps import Fault


def is_traced(state: State, node: str) -> bool:
    kinds = {each.MAKES.KIND for each in SyncAction.__subclasses__()}
    return any(each.kind in kinds and node in each.nodes for each in state.calm.faults.values())


class SyncAction(Action):
    PROVEN_AT_END = PROVEN_AT_LAST_UNDO = True
    cluster: Syncs

    def __init__(self, step: Fault, nodes: list[str], others: list[str], tools: Tools) -> None:
        super().__init__(step, nodes, others, tools)
        self._hits: dict[str, int] = {}
        """This counts the syncs that were hit on each node for which the fault has been undone."""

    @staticmethod
    def need(step: Fault) -> Need:
        return Need(step, Syncs)

    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        """Rules out a node that is traced already, since a process can have only one tracer."""
        return Action.can_hit(state, node) and not is_traced(state, node)

    def shape(self) -> BadSyncs:
        raise NotImplementedError

    def apply(self) -> None:
        self.side_by_side(lambda node: self.cluster.spoil_syncs(node, self.shape()), self.nodes)

    def prove(self) -> None:
        hits = {node: self.cluster.syncs_hit(node) for node in self.nodes} | self._hits
        self.spared = [node for node in self.nodes if not hits[node]]
        if self.spared == self.nodes:
            raise NoEffect(f"{', '.join(self.nodes)} called no fsync or fdatasync in that time")

    def blockers(self, state: State) -> set[str]:
        """Returns the paused nodes, since a tracer cannot let go of a frozen process."""
        return {node for node in self.nodes if state.calm.is_held(node, "paused")}

    def undo(self, nodes: list[str]) -> None:
        self.side_by_side(self.cluster.restore_syncs, nodes)
        self._hits |= {node: self.cluster.syncs_hit(node) for node in nodes}
