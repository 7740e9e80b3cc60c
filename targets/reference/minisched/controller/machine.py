"""The leader's dealings with the scheduler machine: results, placement, and noticing its loss."""

from collections import Counter
from collections.abc import Iterator

from minisched import bugs
from minisched.controller.job import Job
from minisched.controller.table import Table
from minisched.process import log
from minisched.protocol import SCHEDULERS, Orders, Report, State

DOWN_AFTER = 2.0


class Machine:
    def __init__(self, table: Table, name: str) -> None:
        self._table = table
        self._name = name
        self._heard = table.clock
        self._rejoins = 0
        self._slots: dict[str, list[str]] = {}
        self._capacity: int | None = None

    def sync(self, report: Report) -> Orders:
        table = self._table
        with table.access():
            if self._down:
                log.info("%s rejoined", self._name)
                self._rejoins += 1
            self._heard = table.clock
            self._slots = report["slots"]
            self._capacity = report["capacity"] * len(SCHEDULERS)
            if results := list(self._results(report)):
                table.commit(*results)
            if placed := list(self._placements(report)):
                table.commit(*placed)
            return Orders(
                stamp=table.stamp,
                session=f"{table.epoch}.{self._rejoins}",
                jobs=[job.order() for job in table.jobs.values() if job.allocated],
            )

    def recover_if_down(self) -> None:
        table = self._table
        with table.access():
            if not self._down:
                return
            self._slots = {}
            lost = [job for job in table.jobs.values() if job.allocated]
            if lost:
                table.commit(
                    *(job.finished(table.clock) if job.outcome else job.requeued() for job in lost)
                )
                requeued = ", ".join(job.id for job in lost if not job.outcome)
                log.warning("%s is down; requeued: %s", self._name, requeued or "nothing")

    def describe(self) -> dict[str, object]:
        with self._table.access():
            states = {job.state for job in self._table.jobs.values() if job.allocated}
            if self._down or (bugs.on("sticky-down") and self._rejoins):
                state = "DOWN"
            elif State.RUN in states:
                state = "ALLOCATED"
            else:
                state = "IDLE+COMPLETING" if states else "IDLE"
            jobs = [job_id for holders in self._slots.values() for job_id in holders]
        return {"name": self._name, "state": state, "jobs": jobs, "capacity": self._capacity}

    @property
    def _down(self) -> bool:
        return self._table.clock - self._heard > DOWN_AFTER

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
        jobs = self._table.jobs.values()
        taken = {(name, job_id) for name, ids in report["slots"].items() for job_id in ids}
        taken |= {(job.scheduler, job.id) for job in jobs if job.allocated}
        used = Counter(() if bugs.on("overcommit") else (name for name, _ in taken))
        for job in jobs:
            if bugs.on("forward-scan") and any(
                other.boot and other.scheduler == job.scheduler and other.number > job.number
                for other in jobs
            ):
                continue  # takes all before the last placed job for placed
            # A job waits until the machine has let go of its earlier attempt.
            ready = job.state == State.PEND and job.id not in report["runs"]
            if ready and used[job.scheduler] < report["capacity"]:
                used[job.scheduler] += 1
                yield job.dispatched(report["boot"])
