"""latency."""

from chaos.cluster.base import Link, Links
from chaos.cluster.needs import Need
from chaos.faults.link import LinkAction
from chaos.spec.steps import Latency


class LatencyAction(LinkAction):
    step: Latency

    @staticmethod
    def need(step: Latency) -> Need:
        return Need(step, Links, proxy=True, shaping=True, services=step.from_ is None)

    def shape(self) -> Link:
        return Link(delay=self.step.delay.low, jitter=self.step.jitter.low)
