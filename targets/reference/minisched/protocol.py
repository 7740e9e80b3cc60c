"""What the nodes say to each other.

The machine sends a `Report` to each controller several times a second, and the leader answers with
`Orders`: all that should be allocated, never a change. So a lost message needs no repair. The
leader's agent sends a `Release` to end the allocations of completing jobs. The leader also sends
an `Audit` now and then, and a `Probe` to a machine that has rejoined.
"""

from enum import StrEnum
from typing import TypedDict

SCHEDULERS = ("alpha", "beta")
CANNOT_START = 127  # the exit status of a run that never began


class State(StrEnum):
    PEND = "PEND"
    HELD = "HELD"
    RUN = "RUN"
    COMPLETING = "COMPLETING"
    DONE = "DONE"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"


class Run(TypedDict):
    attempt: int
    exit: int | None


class Report(TypedDict):
    sent: float  # by the machine's own clock, so for people only
    boot: str  # new for each process, which thereby says that it has lost its jobs
    capacity: int  # slots of each named scheduler
    slots: dict[str, list[str]]  # the jobs that hold a slot, by scheduler
    runs: dict[str, Run]  # by job
    check: int | None  # the number of the health check that is under way


class Order(TypedDict):
    id: str
    name: str
    scheduler: str
    state: str
    attempt: int
    retries: int
    command: list[str]
    limit: float | None  # the most seconds that a run may take


class Orders(TypedDict):
    stamp: list[int]  # epoch and commit count: a later state compares greater
    session: str  # changes when the machine rejoins or the leader does
    jobs: list[Order]


class Verdict(TypedDict):
    id: str
    attempt: int
    outcome: str


class Release(TypedDict):
    stamp: list[int]
    jobs: list[Verdict]


class Audit(TypedDict):
    stamp: list[int]
    keep: dict[str, int]  # the attempt of each job that was allocated at that stamp


class Probe(TypedDict):
    probe: str
    step: str  # "begin" or "end"
