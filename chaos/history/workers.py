"""This module says which nodes run jobs, and so which jobs a fault may explain."""

from chaos.history.events import FaultBegan
from chaos.spec.target import Target


class Workers:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._controllers = set(target.deciders).union(*target.elections.values())
        self._likely = set(target.nodes) - self._controllers or set(target.nodes)
        self.listed: set[str] = set()
        """A list of workers has named these nodes."""
        self._used: set[str] = set()

    def note_job_on(self, node: str) -> None:
        self._used.add(node)

    @property
    def possible(self) -> frozenset[str]:
        """Returns the nodes on which a job may be, if we do not know its own."""
        return frozenset(self._likely | self._used)

    def may_include(self, nodes: frozenset[str]) -> bool:
        return not (nodes.isdisjoint(self._likely) and nodes.isdisjoint(self._used))

    def far_ends(self, fault: FaultBegan) -> list[str]:
        """Returns the far ends that a link fault touches.

        Cutting some workers off spares others.
        """
        known = (self.listed | self._used) - self._controllers
        if not known.issuperset(fault.nodes) or self._controllers.isdisjoint(fault.others):
            return fault.others
        return [
            far
            for far in fault.others
            if far in self._controllers or any(self._target.links(far, n) for n in fault.nodes)
        ]
