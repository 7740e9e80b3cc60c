"""The `loss` fault drops a share of the packets on some links."""

from chaos.cluster.base import Link, Packets
from chaos.cluster.needs import Need
from chaos.faults.base import Sample
from chaos.faults.link import LinkAction
from chaos.spec.steps import Loss
from chaos.spec.target import Target
from chaos.spec.units import Share


class LossAction(LinkAction):
    MAKES = Loss
    step: Loss

    @staticmethod
    def need(step: Loss) -> Need:
        return Need(step, Packets, services=step.from_ is None)

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        return [Sample(Loss(nodes="any", share=Share(0.3)), 0.1)]

    def shape(self) -> Link:
        return Link(loss=float(self.step.share))

    def met(self) -> int:
        """Counts the dropped packets, since only a real drop proves the fault."""
        assert isinstance(self.cluster, Packets)
        return self.cluster.lost(self._all_pairs)
