"""A host is all that a run takes from its machine. A test can make one up."""

from chaos.clock import REAL, Clock
from chaos.cluster.base import Runtime
from chaos.cluster.choose import make_cluster
from chaos.cluster.lease import Lease, sweep_dead
from chaos.cluster.needs import Needs
from chaos.run.load_gauge import LoadGauge
from chaos.spec.scenario import Scenario


class Host:
    clock: Clock = REAL

    def __init__(self) -> None:
        self._gauge = LoadGauge()

    def cluster(self, runtime: str, scenario: Scenario, needs: Needs) -> Runtime:
        return make_cluster(runtime, scenario, needs)

    def lease(self) -> Lease:
        sweep_dead()
        return Lease()

    def overload(self, speed: int) -> float:
        return self._gauge.sample(speed)

    def forget_load(self) -> None:
        """The load is an average, so the work of a cluster's start would count against its jobs."""
        self._gauge = LoadGauge()
