"""partition."""

from chaos.cluster.base import Link, Links
from chaos.cluster.needs import Need
from chaos.faults.link import LinkAction
from chaos.spec.steps import Partition


class PartitionAction(LinkAction):
    step: Partition

    @staticmethod
    def need(step: Partition) -> Need:
        return Need(step, Links, proxy=step.mode == "reset", services=step.from_ is None)

    def shape(self) -> Link:
        return Link(cut=self.step.mode)
