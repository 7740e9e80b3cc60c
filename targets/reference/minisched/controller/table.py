"""The jobs of one epoch in memory, kept behind the journal and the fence."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from minisched import bugs
from minisched.controller.job import Job
from minisched.controller.journal import Journal, Record, Schedule
from minisched.controller.lease import Lease
from minisched.errors import Standby, Unavailable
from minisched.process import log
from minisched.protocol import SCHEDULERS

RETENTION = 20.0


class Table:
    def __init__(self, lease: Lease, journal: Journal, epoch: int) -> None:
        self.epoch = epoch
        self._lease = lease
        self.journal = journal
        self._lock = threading.Lock()
        self._commits = 0
        state = journal.recover()
        self.jobs = state.jobs
        self.counters = state.counters
        self.schedules = {} if bugs.on("unsaved-schedule") else state.schedules
        # Seconds for which some leader has been serving. It stands still through an outage, so
        # that no job is forgotten before a client had the chance to see how it ended.
        self.clock = state.clock
        if bugs.on("late-requeue"):
            # Inherited jobs get this long to be claimed by the machine, finished ones included.
            self._claim_by = self.clock + 8
            self._unclaimed = [job for job in self.jobs.values() if job.ended is not None]
        log.info("replayed the journal: %d jobs, clock at %.2f", len(self.jobs), self.clock)
        self._forget()
        self.commit()
        journal.discard_earlier()

    @property
    def stamp(self) -> list[int]:
        return [self.epoch, self._commits]

    @contextmanager
    def access(self) -> Iterator[None]:
        """Surrounds every use of the table. Raises Standby if a later epoch has begun."""
        with self._lock:
            try:
                self._fence()
                yield
            except OSError as error:
                raise Unavailable(f"storage: {error}") from error

    def new_job(self, name: str, command: list[str]) -> Job:
        """In the shorter queue. It counts only once it is committed."""
        scheduler = min(SCHEDULERS, key=self.counters.__getitem__)
        self.counters[scheduler] += 1
        return Job(scheduler, self.counters[scheduler], name, command)

    def commit(
        self, *jobs: Job, durable: bool = True, schedules: dict[str, Schedule] | None = None
    ) -> None:
        changed = {job.id: job for job in jobs}
        schedules = self.schedules if schedules is None else schedules
        if self.journal.needs_snapshot:
            self.journal.snapshot(Record(self.counters, self.clock, self.jobs, self.schedules))
        self.journal.append(
            Record(self.counters, self.clock, changed if durable else {}, schedules)
        )
        if not self.journal.sync():
            return  # drops the change, and its caller goes on as if it were made
        # Write, then look: a successor claims before it reads, so it has seen whatever passes here.
        self._fence()
        self.jobs.update(changed)
        self.schedules = schedules
        self._commits += 1

    def age(self, seconds: float) -> None:
        self.clock += seconds
        if bugs.on("late-requeue") and self._unclaimed and self.clock > self._claim_by:
            jobs, self._unclaimed = self._unclaimed, []
            self.commit(*(replace(job.requeued(), outcome=None, ended=None) for job in jobs))
        if self._forget():
            self.commit()

    def _forget(self) -> bool:
        horizon = self.clock - RETENTION
        old = [
            job.id for job in self.jobs.values() if job.ended is not None and job.ended < horizon
        ]
        for job_id in old:
            del self.jobs[job_id]
        return bool(old)

    def _fence(self) -> None:
        if not self._lease.holds(self.epoch):
            raise Standby
