"""Becoming the leader, and ceasing to be it."""

import threading
import time
from dataclasses import dataclass
from pathlib import Path

from minisched import bugs
from minisched.controller.journal import Journal
from minisched.controller.lease import Lease
from minisched.controller.machine import Machine
from minisched.controller.queues import Queues
from minisched.controller.table import Table
from minisched.errors import Standby
from minisched.process import log

BEAT = 0.2
MISSED_BEATS = 6
# A real controller restarts its subsystems one by one. Slurm's takes this long over it.
TAKEOVER_SECONDS = 0.257
TAKEOVER_STEPS = 8


@dataclass(frozen=True)
class Term:
    """All that a controller knows as leader. None of it is carried into a later term."""

    table: Table
    queues: Queues
    machine: Machine


class Election:
    def __init__(self, folder: Path, machine: str, first: bool) -> None:
        self.switching = threading.Event()
        self.shutdown = threading.Event()
        self._folder = folder
        self._machine = machine
        self._first = first
        self._lease = Lease(folder / "lease")
        self._lock = threading.Lock()
        self._term: Term | None = None

    def term(self) -> Term:
        with self._lock:
            if self._term is None:
                raise Standby
            return self._term

    def run_election(self) -> None:
        while True:
            try:
                epoch = self._await_vacancy()
                if self._lease.claim(epoch):
                    self._take_over(epoch)
                    self._lead(epoch)
            except (OSError, Standby) as error:
                log.warning("cannot lead: %s", error)
                time.sleep(BEAT)

    def _await_vacancy(self) -> int:
        # Counting looks, not seconds: a stall of this process says nothing about the leader.
        last, missed = self._lease.pulse(), 0
        log.info("watching the lease of epoch %d", last[0])
        while missed < MISSED_BEATS and not (self._first and last[0] == 0):
            time.sleep(BEAT)
            if bugs.on("standby-renews"):
                self._lease.renew(last[0])
            pulse = self._lease.pulse()
            last, missed = pulse, (missed + 1 if pulse == last else 0)
            if missed == MISSED_BEATS // 2:
                log.warning("no heartbeat of epoch %d for %d beats", last[0], missed)
        return last[0] + 1

    def _take_over(self, epoch: int) -> None:
        flag = self.shutdown if bugs.on("agent-exit") else self.switching
        flag.set()
        try:
            log.info("taking over as primary, epoch %d", epoch)
            table = Table(self._lease, Journal(self._folder / "journal", epoch), epoch)
            for _ in range(TAKEOVER_STEPS):
                self._lease.renew(epoch)
                time.sleep(TAKEOVER_SECONDS / TAKEOVER_STEPS)
        finally:
            flag.clear()
        with self._lock:
            self._term = Term(table, Queues(table, self._machine), Machine(table, self._machine))
        log.info("running as primary with %d jobs", len(table.jobs))
        log.info("job numbers go on from %s", ", ".join(map(str, table.counters.values())))

    def _lead(self, epoch: int) -> None:
        try:
            while self._lease.holds(epoch):
                self._lease.renew(epoch)
                time.sleep(BEAT)
        finally:
            log.warning("lost the lease of epoch %d; standing by", epoch)
            self._lock.acquire()
            self._term = None
            if not bugs.on("held-lock"):
                self._lock.release()
