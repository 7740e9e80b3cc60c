"""disk-full."""

from chaos.cluster.base import ClusterError, Disks
from chaos.cluster.needs import Need
from chaos.faults.base import Action, Sample
from chaos.history.state import State
from chaos.spec.steps import DiskFull
from chaos.spec.target import Target


class DiskFullAction(Action):
    MAKES = DiskFull
    EXCLUSIVE = False
    step: DiskFull
    cluster: Disks

    @staticmethod
    def need(step: DiskFull) -> Need:
        return Need(step, Disks, disk=step.path)

    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        # Nodes may share a volume, so two at once could not be undone one by one.
        return not any(fault.effect == "full" for fault in state.calm.faults.values())

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        """It needs a path, whose data must fit the small volume. Only the user knows one."""
        return []

    def apply(self) -> None:
        for node in self.nodes:
            self.cluster.set_disk(node, self.step.path, full=True)

    def prove(self) -> None:
        for node in self.nodes:
            if not self.cluster.disk_is_full(node, self.step.path):
                raise ClusterError(f"{self.step.path} on {node} still has room")

    def undo(self, nodes: list[str]) -> None:
        for node in nodes:
            self.cluster.set_disk(node, self.step.path, full=False)
        self.nodes = [node for node in self.nodes if node not in nodes]
        if self.nodes:
            return  # They may share the volume.
        for node in nodes:
            if self.cluster.disk_is_full(node, self.step.path):
                raise ClusterError(f"{self.step.path} on {node} is still full")
