"""The leader's dealings with the scheduler machine: results, placement, and noticing its loss."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from minisched import bugs
from minisched.controller.job import Job
from minisched.controller.table import Table
from minisched.errors import Unavailable
from minisched.process import log
from minisched.protocol import SCHEDULERS, Orders, Report, State

DOWN_AFTER = 2.0
STALE_AFTER = 20.0
# A drain as short as a health check is not worth showing.
DRAINED_AFTER = 1.0


class Machine:
    def __init__(self, table: Table, name: str) -> None:
        self._table = table
        self._name = name
        self._heard = table.clock
        self._rejoins = 0
        self._slots: dict[str, list[str]] = {}
        self._capacity: int | None = None
        self._check: int | None = None
        self._drains: dict[int, float] = {}  # since when, by the health check that asked
        self._probes: set[str] = set()  # each holds a slot
        self._probed = 0
        # The last leader may have died before it wrote these off.
        self._parked = [job.id for job in table.jobs.values() if job.parked]
        if bugs.on("race-alder"):
            self._parked = []

    def sync(self, report: Report) -> Orders:
        table = self._table
        with table.access():
            if bugs.on("trusted-clock") and abs(time.time() - report["sent"]) > STALE_AFTER:
                raise Unavailable("the report is stale")
            if self._down:
                log.info("%s rejoined", self._name)
                self._rejoins += 1
            if self._capacity is None:
                log.info("%s registered with boot id %s", self._name, report["boot"])
            self._heard = table.clock
            self._write_off()
            self._follow_check(report["check"])
            self._slots = report["slots"]
            self._capacity = report["capacity"] * len(SCHEDULERS)
            if results := list(self._results(report)):
                table.commit(*results)
                for job in results:
                    if job.waiting:
                        log.info("job %s is queued for attempt %d", job.id, job.attempt)
            if placed := list(self._placements(report)):
                table.commit(*placed)
                log.info("dispatched %d jobs to %s", len(placed), self._name)
            return Orders(
                stamp=table.stamp,
                session=f"{table.epoch}.{self._rejoins}",
                jobs=[job.order() for job in table.jobs.values() if job.allocated],
            )

    def recover_if_down(self) -> None:
        table = self._table
        with table.access():
            self._write_off()
            if not self._down:
                return
            self._slots = {}
            if bugs.on("race-hazel"):
                self._check = None  # forgets the check, but not its drain
            self._follow_check(None)
            lost = [job for job in table.jobs.values() if job.allocated]
            if lost:
                ended = [job.finished(table.clock) for job in lost if job.outcome]
                parked = [replace(job.requeued(), parked=True) for job in lost if not job.outcome]
                table.commit(*ended, *parked)
                self._parked = [job.id for job in parked]
                requeued = ", ".join(self._parked)
                log.warning("%s is down; requeued: %s", self._name, requeued or "nothing")

    def due_probe(self) -> str | None:
        """The name for a probe, once after each rejoin."""
        with self._table.access():
            if self._probed == self._rejoins:
                return None
            self._probed = self._rejoins
            return f"probe-{self._table.epoch}-{self._rejoins}"

    def reserve(self, probe: str) -> bool:
        with self._table.access():
            taken = {job.id for job in self._table.jobs.values() if job.allocated}
            taken.update(self._probes, *self._slots.values())
            # With room in every scheduler, it does not matter whose slot this is.
            if len(taken) >= (self._capacity or 0) // len(SCHEDULERS):
                return False
            self._probes.add(probe)
            return True

    def unreserve(self, probe: str) -> None:
        with self._table.access():
            self._probes.discard(probe)

    @property
    def in_touch(self) -> bool:
        return self._capacity is not None and not self._down

    def describe(self) -> dict[str, object]:
        with self._table.access():
            states = {job.state for job in self._table.jobs.values() if job.allocated}
            if self._down or (bugs.on("sticky-down") and self._rejoins):
                state = "DOWN"
            elif any(self._table.clock - since > DRAINED_AFTER for since in self._drains.values()):
                state = "DRAINED"
            elif State.RUN in states:
                state = "ALLOCATED"
            else:
                state = "IDLE+COMPLETING" if states else "IDLE"
            jobs = [job_id for holders in self._slots.values() for job_id in holders]
            jobs += sorted(self._probes)
        return {"name": self._name, "state": state, "jobs": jobs, "capacity": self._capacity}

    @property
    def _down(self) -> bool:
        return self._table.clock - self._heard > DOWN_AFTER

    def _follow_check(self, check: int | None) -> None:
        if check == self._check:
            return
        if self._check is not None:
            del self._drains[self._check]
        if check is not None:
            self._drains[check] = self._table.clock
        self._check = check

    def _write_off(self) -> None:
        """Lets the jobs that were lost with the machine be placed again."""
        if not self._parked:
            return
        jobs = [job for job_id in self._parked if (job := self._table.jobs.get(job_id))]
        self._table.commit(*(replace(job, parked=False) for job in jobs))
        self._parked = []
        log.info("wrote off %d runs on %s", len(jobs), self._name)

    def _results(self, report: Report) -> Iterator[Job]:
        for job in self._table.jobs.values():
            if job.state != State.RUN:
                continue
            run = report["runs"].get(job.id)
            if job.boot != report["boot"]:
                log.warning("%s restarted; requeueing job %s", self._name, job.id)
                yield job.requeued()
            elif run and run["attempt"] == job.attempt and run["exit"] is not None:
                yield job.exited(run["exit"])

    def _placements(self, report: Report) -> Iterator[Job]:
        if self._drains:
            return
        jobs = self._table.jobs.values()
        taken = {(name, job_id) for name, ids in report["slots"].items() for job_id in ids}
        taken |= {(job.scheduler, job.id) for job in jobs if job.allocated}
        taken |= {(SCHEDULERS[0], probe) for probe in self._probes}
        used = Counter(() if bugs.on("overcommit") else (name for name, _ in taken))
        capacity = report["capacity"]
        if bugs.on("endless-probation") and self._rejoins:
            capacity = 1  # until its probe has passed, but the count of rejoins never falls
        for job in jobs:
            if bugs.on("forward-scan") and any(
                other.boot and other.scheduler == job.scheduler and other.number > job.number
                for other in jobs
            ):
                continue  # takes all before the last placed job for placed
            # A job waits until the machine has let go of its earlier attempt.
            waits = job.parked or job.after or job.id in report["runs"]
            ready = job.state == State.PEND and not waits
            if ready and used[job.scheduler] < capacity:
                used[job.scheduler] += 1
                yield job.dispatched(report["boot"])
