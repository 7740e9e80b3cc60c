"""A controller's parts, put together and served."""

import contextlib
import time
from pathlib import Path

from minisched import diagnostics
from minisched.controller import checkpoint, schedules, statistics, workflows
from minisched.controller.agent import Agent
from minisched.controller.election import Election
from minisched.controller.inspector import AUDIT_EVERY, Inspector
from minisched.controller.job import Job
from minisched.controller.queues import Queues
from minisched.controller.table import Table
from minisched.errors import Standby, Unavailable
from minisched.net import api, rpc
from minisched.net.listener import Address
from minisched.process import every, spawn
from minisched.protocol import Orders, Report, State

TICK = 0.25
JOB = r"/v1/jobs/(\w+)\.(\d+)"
SUBMIT, WORKFLOW, SCHEDULE = "POST /v1/jobs", "POST /v1/workflows", "POST /v1/schedules"


class Controller:
    def __init__(self, state: Path, machine: str, address: Address, *, first: bool) -> None:
        self._election = Election(state, machine, first)
        self._agent = Agent(self._election, address)
        self._inspector = Inspector(self._election, machine, address)

    def start(self, rpc_address: Address, api_address: Address) -> None:
        spawn(self._agent.run_agent)
        spawn(self._election.run_election)
        spawn(self._keep_time)
        spawn(self._inspector.run_probes)
        every(AUDIT_EVERY, self._inspector.audit)
        every(checkpoint.EVERY, lambda: checkpoint.write(self._table))
        every(statistics.QUEUES_EVERY, lambda: statistics.log_queues(self._table))
        every(statistics.SHARES_EVERY, lambda: statistics.log_shares(self._table))
        every(statistics.HISTORY_EVERY, lambda: statistics.log_history(self._table))
        rpc.serve(rpc_address, self._sync)
        api.serve(api_address, self._routes(), takes_body=(SUBMIT, WORKFLOW, SCHEDULE))

    def stop(self) -> None:
        """Nothing needs saving: whatever was acknowledged is in the journal."""
        self._election.shutdown.set()

    def _routes(self) -> api.Routes:
        return {
            "GET /v1/status": self._status,
            "GET /v1/jobs": lambda: {"jobs": self._queues.listing()},
            "GET /v1/workers": lambda: {"workers": [self._election.term().machine.describe()]},
            "GET /debug/stacks": diagnostics.stacks,
            "GET /metrics": self._metrics,
            SUBMIT: lambda body: _receipt(self._queues.submit(body)),
            WORKFLOW: lambda body: workflows.submit(self._table, body),
            SCHEDULE: lambda body: schedules.add(self._table, body),
            r"DELETE /v1/schedules/([\w-]+)": lambda name: schedules.remove(self._table, name),
            f"DELETE {JOB}": lambda *job: _receipt(self._queues.cancel(*job)),
            f"POST {JOB}/hold": lambda *job: _receipt(self._queues.hold(*job)),
            f"POST {JOB}/release": lambda *job: _receipt(self._queues.release(*job)),
        }

    @property
    def _queues(self) -> Queues:
        return self._election.term().queues

    @property
    def _table(self) -> Table:
        return self._election.term().table

    def _status(self) -> dict[str, object]:
        try:
            table = self._election.term().table
            with table.access():
                return {"role": "primary", "epoch": table.epoch}
        except Standby:
            return {"role": "taking-over" if self._election.switching.is_set() else "standby"}

    def _metrics(self) -> str:
        try:
            jobs = len(self._election.term().table.jobs)
        except Standby:
            jobs = 0
        return diagnostics.metrics({"jobs": jobs})

    def _sync(self, report: Report) -> Orders:
        orders = self._election.term().machine.sync(report)
        if any(job["state"] == State.COMPLETING for job in orders["jobs"]):
            self._agent.wake()
        self._inspector.wake()
        return orders

    def _keep_time(self) -> None:
        # The clock counts ticks, so a leader that was paused does not blame the machine for it.
        while True:
            time.sleep(TICK)
            with contextlib.suppress(Unavailable):
                term = self._election.term()
                with term.table.access():
                    term.table.age(TICK)
                term.machine.recover_if_down()
                workflows.release(term.table)
                schedules.fire(term.table)


def _receipt(job: Job) -> dict[str, object]:
    return {"id": job.id, "state": job.state}
