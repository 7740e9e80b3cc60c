"""The `disk-slow` fault delays the nodes' syncs."""

from chaos.cluster.base import BadSyncs
from chaos.faults.base import Sample
from chaos.faults.syncs import SyncAction
from chaos.spec.steps import DiskSlow
from chaos.spec.target import Target
from chaos.spec.units import Duration


class DiskSlowAction(SyncAction):
    MAKES = DiskSlow
    step: DiskSlow

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        return [Sample(DiskSlow(nodes="any", delay=Duration(0.5, 3)), 0.1)]

    def shape(self) -> BadSyncs:
        return BadSyncs(delay=self.step.delay.low / self.tools.journal.clock.speed)
