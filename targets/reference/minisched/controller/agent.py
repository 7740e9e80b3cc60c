"""The thread that tells the machine to release completing jobs, and then finishes them."""

import threading

from minisched import bugs
from minisched.controller.election import Election
from minisched.controller.table import Table
from minisched.errors import Unavailable
from minisched.net import rpc
from minisched.net.listener import Address
from minisched.process import log
from minisched.protocol import Release, State, Verdict

IDLE_WAKE = 2.0


class Agent:
    def __init__(self, election: Election, machine: Address) -> None:
        self._election = election
        self._machine = machine
        self._work = threading.Event()

    def wake(self) -> None:
        self._work.set()

    def run_agent(self) -> None:
        # A failed release needs no retry of its own: each report of the machine wakes us again.
        unreachable = TimeoutError if bugs.on("fatal-reset") else OSError
        while True:
            self._work.wait(IDLE_WAKE)
            self._work.clear()
            if self._election.shutdown.is_set():
                return
            try:
                self._finish(self._election.term().table)
            except (unreachable, Unavailable):
                continue

    def _finish(self, table: Table) -> None:
        with table.access():
            jobs = [job for job in table.jobs.values() if job.state == State.COMPLETING]
            stamp = table.stamp
        if not jobs:
            return
        verdicts = [Verdict(id=j.id, attempt=j.attempt, outcome=str(j.outcome)) for j in jobs]
        rpc.call(self._machine, Release(stamp=stamp, jobs=verdicts))
        with table.access():
            unchanged = [job for job in jobs if table.jobs.get(job.id) is job]
            table.commit(*(job.finished(table.clock) for job in unchanged))
        for job in unchanged:
            log.info("job %s ended as %s", job.id, job.outcome)
