"""What clients can do to jobs. Each named scheduler has a queue and numbers its own jobs."""

from dataclasses import replace

from minisched import bugs
from minisched.controller.job import Job
from minisched.controller.table import Table
from minisched.errors import Refused
from minisched.process import log
from minisched.protocol import SCHEDULERS, State

MAX_JOBS = 5000


class Queues:
    def __init__(self, table: Table, machine: str) -> None:
        self._table = table
        self._machine = machine
        self._hosts = dict.fromkeys(SCHEDULERS, machine)

    def listing(self) -> list[dict[str, object]]:
        with self._table.access():
            jobs = list(self._table.jobs.values())
        return [
            {
                "id": job.id,
                "name": job.name,
                "state": job.state,
                "node": self._machine if job.boot else None,
                "attempt": job.attempt,
                "retries": job.retries,
            }
            for job in jobs
        ]

    def submit(self, request: object) -> Job:
        name, command = _parse(request)
        limit = _parse_limit(request)
        table = self._table
        with table.access():
            if len(table.jobs) >= MAX_JOBS:
                raise Refused(429, "the queues are full")
            job = replace(table.new_job(name, command), limit=limit)
            table.commit(job, durable=not bugs.on("early-ack"))
        log.info("accepted job %s into queue %s", job.id, job.scheduler)
        return job

    def cancel(self, scheduler: str, number: str) -> Job:
        with self._table.access():
            job = self._find(scheduler, number, State.PEND, State.HELD, State.RUN)
            cancelled = job.completing(State.CANCELLED)
            if bugs.on("ignored-cancel") and not job.waiting:
                return cancelled
            if job.waiting:
                cancelled = cancelled.finished(self._table.clock)
            self._table.commit(cancelled, durable=not bugs.on("volatile-cancel"))
        log.info("cancelled job %s", job.id)
        return cancelled

    def hold(self, scheduler: str, number: str) -> Job:
        """Holding a running job evicts it."""
        with self._table.access():
            job = self._find(self._route(scheduler), number, State.PEND, State.HELD, State.RUN)
            self._table.commit(job := job.held())
        log.info("held job %s", job.id)
        return job

    def release(self, scheduler: str, number: str) -> Job:
        with self._table.access():
            job = self._find(self._route(scheduler), number, State.HELD)
            self._table.commit(job := job.released())
        log.info("released job %s", job.id)
        return job

    def _route(self, scheduler: str) -> str:
        if bugs.on("wrong-scheduler"):
            machine = self._hosts.get(scheduler)
            return next((name for name, host in self._hosts.items() if host == machine), scheduler)
        return scheduler

    def _find(self, scheduler: str, number: str, *allowed: State) -> Job:
        job = self._table.jobs.get(f"{scheduler}.{number}")
        if job is None:
            raise Refused(404, f"{scheduler}@{self._machine} has no job {number}")
        if job.state not in allowed:
            raise Refused(409, f"job {job.id} is {job.state}")
        return job


def _parse(request: object) -> tuple[str, list[str]]:
    match request:
        case {"name": str(name), "command": [_, *_] as words}:
            return name, [str(word) for word in words]
    raise Refused(400, "a job needs a name and a command, which is a list of words")


def _parse_limit(request: object) -> float | None:
    match request:
        case {"limit": int(limit) | float(limit)} if limit > 0:
            return limit
        case {"limit": _}:
            raise Refused(400, "a limit is a positive number of seconds")
    return None
