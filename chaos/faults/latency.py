"""The `latency` fault delays the data on some links."""

from chaos.cluster.base import Link, Links
from chaos.cluster.needs import Need
from chaos.faults.base import Sample
from chaos.faults.link import LinkAction
from chaos.spec.steps import Latency
from chaos.spec.target import Target
from chaos.spec.units import Duration


class LatencyAction(LinkAction):
    MAKES = Latency
    step: Latency

    @staticmethod
    def need(step: Latency) -> Need:
        return Need(step, Links, proxy=True, shaping=True, services=step.from_ is None)

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        return [Sample(Latency(nodes="any", delay=Duration(0.1, 0.6)), 0.1)]

    def shape(self) -> Link:
        return Link(delay=self.step.delay.low, jitter=self.step.jitter.low)
