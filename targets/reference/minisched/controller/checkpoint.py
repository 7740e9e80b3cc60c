"""Shortens the journal while the leader goes on serving."""

import contextlib
import time

from minisched.controller.journal import Record
from minisched.controller.table import Table
from minisched.process import log

EVERY = 12.0
# Paced, so that a checkpoint does not take the disk away from commits.
PAGES = 5
PAGE_SECONDS = 0.05


def write(table: Table) -> None:
    try:
        _write(table)
    except OSError as error:
        log.warning("gave up a checkpoint: %s", error)
    finally:
        with contextlib.suppress(OSError):
            table.journal.discard_checkpoint()


def _write(table: Table) -> None:
    journal = table.journal
    with table.access():
        counters, clock, jobs = dict(table.counters), table.clock, dict(table.jobs)
        journal.begin_checkpoint(Record(counters, clock))
    log.info("writing a checkpoint of %d jobs", len(jobs))
    entries = list(jobs.items())
    for page in range(PAGES):
        time.sleep(PAGE_SECONDS)
        part = entries[len(entries) * page // PAGES : len(entries) * (page + 1) // PAGES]
        journal.extend_checkpoint(Record(counters, clock, dict(part)))
    with table.access():
        changed = {job.id: job for job in table.jobs.values() if jobs.get(job.id) is not job}
        journal.extend_checkpoint(Record(table.counters, table.clock, changed, table.schedules))
        journal.adopt_checkpoint()
    log.info("checkpoint written, with %d later changes", len(changed))
