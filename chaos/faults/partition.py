"""The `partition` fault cuts the links between two sets of nodes."""

from typing import Literal

from chaos.cluster.base import Link, Links
from chaos.cluster.needs import Need
from chaos.faults.base import Sample
from chaos.faults.link import LinkAction
from chaos.history.points import Message
from chaos.spec.steps import Partition
from chaos.spec.target import Target


class PartitionAction(LinkAction):
    MAKES = Partition
    step: Partition

    @staticmethod
    def need(step: Partition) -> Need:
        return Need(step, Links, proxy=step.mode == "reset", services=step.from_ is None)

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        return [
            Sample(Partition(nodes="any"), 0.8),
            Sample(Partition(nodes="any", mode="reset"), 0.2),
        ]

    def shape(self) -> Link:
        return Link(cut=self.step.mode)

    def fate_of(self, held: Message) -> Literal["passes", "lost", "waits"]:
        if (held.node, held.to) not in self.pairs:
            return "passes"
        return "lost" if self.step.mode == "reset" else "waits"
