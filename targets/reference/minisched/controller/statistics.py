"""What the leader logs about its jobs from time to time. None of it changes anything."""

from collections import Counter

from minisched.controller.job import Job
from minisched.controller.table import Table
from minisched.process import log
from minisched.protocol import SCHEDULERS, State

QUEUES_EVERY = 5.0
SHARES_EVERY = 11.0
HISTORY_EVERY = 17.0


def log_queues(table: Table) -> None:
    jobs = _jobs(table)
    waiting, allocated = sum(job.waiting for job in jobs), sum(job.allocated for job in jobs)
    log.info("queues: %d waiting, %d allocated, %d commits", waiting, allocated, table.stamp[1])


def log_shares(table: Table) -> None:
    jobs = _jobs(table)
    log.info("computing shares over %d jobs", len(jobs))
    counts = Counter(job.scheduler for job in jobs)
    for name in SCHEDULERS:
        log.info("queue %s has a share of %d%%", name, 100 * counts[name] // max(len(jobs), 1))


def log_history(table: Table) -> None:
    ended = [job for job in _jobs(table) if job.ended is not None]
    log.info("summing up %d finished jobs", len(ended))
    failed = sum(job.state == State.FAILED for job in ended)
    log.info("history: %d failed, %d retried", failed, sum(job.retries > 0 for job in ended))


def _jobs(table: Table) -> list[Job]:
    with table.access():
        return list(table.jobs.values())
