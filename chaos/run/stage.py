"""A stage is one cluster from up to down, with everything that watches it and works it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from chaos.cluster.base import Runtime
from chaos.cluster.lease import Lease
from chaos.faults.base import Crew
from chaos.faults.injector import Injector
from chaos.history.events import Answered
from chaos.observe.caller import Caller
from chaos.observe.operator import Operator
from chaos.observe.polling import Polling
from chaos.observe.secrets import Secrets
from chaos.observe.witness import read_clock
from chaos.plan.jobs import PlannedJob
from chaos.plan.timeline import Plan, stream
from chaos.run.conditions import Conditions
from chaos.run.recorder import Recorder
from chaos.run.submitter import Submitter
from chaos.run.supervisor import Supervisor
from chaos.run.watchdog import Watchdog
from chaos.spec.target import Target


class Sequences(NamedTuple):
    """These sequences go on from one cluster to the next."""

    jobs: Iterator[PlannedJob]
    job_numbers: Iterator[int]
    fault_numbers: Iterator[int]


class _Crew(Crew):
    def __init__(
        self, operator: Operator, caller: Caller, supervisor: Supervisor, target: Target
    ) -> None:
        self._operator, self._caller = operator, caller
        self._supervisor, self._target = supervisor, target

    def operate(self, operation: str, node: str, job: str | None) -> Answered:
        return self._operator.send(self._operator.request(operation, node, job))

    def read_clock(self, node: str) -> float | str:
        return read_clock(self._caller, self._target.witness(node), node)

    def safe(self, text: str) -> str:
        return self._caller.safe(text)

    def tend(self, node: str) -> None:
        self._supervisor.tend(node)

    def revive(self, node: str) -> None:
        self._supervisor.revive(node)


class Stage:
    def __init__(
        self, cluster: Runtime, recorder: Recorder, plan: Plan, secrets: Secrets, ids: Sequences
    ) -> None:
        self.cluster, self.recorder, self.plan = cluster, recorder, plan
        self.caller = Caller(cluster, secrets)
        self.operator = Operator(cluster.target, self.caller, recorder, ids.job_numbers)
        self.polling = Polling(cluster, self.caller, recorder)
        self.workload = Submitter(ids.jobs, self.operator, recorder, stream(plan.seed, "callees"))
        self.supervisor = Supervisor(cluster, recorder)
        crew = _Crew(self.operator, self.caller, self.supervisor, cluster.target)
        self.injector = Injector(cluster, recorder, crew, ids.fault_numbers)
        self.conditions = Conditions(recorder, self.injector.names)
        self.watchdog = Watchdog(cluster, recorder)
        self.began = recorder.now()
        """What was logged before this came from an earlier cluster."""
        self._lease: Lease | None = None

    def up(self, lease: Lease) -> None:
        self._lease = lease
        self.cluster.up(self._lease, self.recorder, self.recorder.stopping)
        self.polling.start()
        self.workload.start()
        self.watchdog.start()
        self.supervisor.start()

    def stop_watching(self) -> None:
        """Stops asking and recording, so that nothing that a teardown causes is judged."""
        self.watchdog.stop()
        self.workload.stop()
        self.operator.close()
        self.caller.close()
        self.polling.stop()

    def down(self, keep_in: Path | None = None) -> str:
        """Says what was kept, if anything."""
        self.stop_watching()
        self.supervisor.stop()
        self.injector.traps.end_all()
        lease, self._lease = self._lease, None
        if lease is None:
            return ""
        try:
            if keep_in:
                return self.cluster.keep(keep_in)
            self.cluster.down()
            return ""
        finally:
            lease.release()
