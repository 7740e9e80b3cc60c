"""The `disk-error` fault fails the nodes' syncs with EIO."""

from chaos.cluster.base import BadSyncs
from chaos.faults.base import Sample
from chaos.faults.syncs import SyncAction
from chaos.spec.steps import DiskError
from chaos.spec.target import Target


class DiskErrorAction(SyncAction):
    MAKES = DiskError
    NOVELTY = 2.5

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        return [Sample(DiskError(nodes="any"), 0.3)]

    def shape(self) -> BadSyncs:
        return BadSyncs(error="EIO")
