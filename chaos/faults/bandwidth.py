"""bandwidth."""

from chaos.cluster.base import Link, Links
from chaos.cluster.needs import Need
from chaos.faults.link import LinkAction
from chaos.spec.steps import Bandwidth


class BandwidthAction(LinkAction):
    step: Bandwidth

    @staticmethod
    def need(step: Bandwidth) -> Need:
        return Need(step, Links, proxy=True, shaping=True, services=step.from_ is None)

    def shape(self) -> Link:
        return Link(rate=int(self.step.rate))
