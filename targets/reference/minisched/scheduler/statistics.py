"""What the machine logs about its work from time to time. None of it changes anything."""

from minisched.process import log
from minisched.scheduler.allocations import Allocations

SLOTS_EVERY = 6.0
RUNS_EVERY = 15.0


def log_slots(allocations: Allocations) -> None:
    report = allocations.report()
    for name, holders in report["slots"].items():
        log.info("scheduler %s uses %d of %d slots", name, len(holders), report["capacity"])


def log_runs(allocations: Allocations) -> None:
    runs = allocations.report()["runs"].values()
    log.info("scanning %d runs for exited processes", len(runs))
    log.info("scan done: %d runs await release", sum(run["exit"] is not None for run in runs))
