"""The `bandwidth` fault limits the rate of each connection on some links."""

from chaos.cluster.base import Link, Links
from chaos.cluster.needs import Need
from chaos.faults.base import Sample
from chaos.faults.link import LinkAction
from chaos.spec.steps import Bandwidth
from chaos.spec.target import Target
from chaos.spec.units import ByteRate


class BandwidthAction(LinkAction):
    MAKES = Bandwidth
    step: Bandwidth

    @staticmethod
    def need(step: Bandwidth) -> Need:
        return Need(step, Links, proxy=True, shaping=True, services=step.from_ is None)

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        return [Sample(Bandwidth(nodes="any", rate=ByteRate.parse("4KB/s")), 0.05)]

    def shape(self) -> Link:
        return Link(rate=int(self.step.rate))
