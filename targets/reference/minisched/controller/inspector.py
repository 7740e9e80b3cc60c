"""The leader's own looks at the machine: a regular audit, and a probe after each rejoin."""

import contextlib
import threading
import time

from minisched import bugs
from minisched.controller.election import Election
from minisched.controller.machine import Machine
from minisched.errors import Unavailable
from minisched.net import rpc
from minisched.net.listener import Address
from minisched.process import log
from minisched.protocol import Audit, Probe

AUDIT_EVERY = 14.0
# What a real controller takes to go through its accounts, and a real machine to run a test job.
AUDIT_SECONDS = 0.22
PROBE_SECONDS = 0.28


class Inspector:
    def __init__(self, election: Election, name: str, address: Address) -> None:
        self._election = election
        self._name = name
        self._address = address
        self._reported = threading.Event()

    def wake(self) -> None:
        self._reported.set()

    def audit(self) -> None:
        term = self._election.term()
        with term.table.access():
            if not term.machine.in_touch:
                return
            keep = {job.id: job.attempt for job in term.table.jobs.values() if job.allocated}
            audit = Audit(stamp=term.table.stamp, keep=keep)
        log.info("auditing %d allocations on %s", len(keep), self._name)
        time.sleep(AUDIT_SECONDS)
        try:
            left = rpc.call(self._address, audit)
        except OSError as error:
            log.warning("%s did not answer the audit: %s", self._name, error)
        else:
            log.info("audit done: %s holds %d allocations", self._name, left)

    def run_probes(self) -> None:
        while True:
            self._reported.wait()
            self._reported.clear()
            with contextlib.suppress(OSError, Unavailable):
                machine = self._election.term().machine
                if probe := machine.due_probe():
                    self._probe(machine, probe)

    def _probe(self, machine: Machine, probe: str) -> None:
        rpc.call(self._address, Probe(probe=probe, step="begin"))
        if not machine.reserve(probe):
            return
        log.info("testing %s with %s", self._name, probe)
        time.sleep(PROBE_SECONDS)
        try:
            used = rpc.call(self._address, Probe(probe=probe, step="end"))
        except (OSError, Unavailable) as error:
            log.warning("%s got no result: %s", probe, error)
            if bugs.on("race-cedar") and isinstance(error, ConnectionError):
                return  # takes the slot to have gone with the machine
        else:
            log.info("%s passed, with %d slots in use", probe, used)
        machine.unreserve(probe)
