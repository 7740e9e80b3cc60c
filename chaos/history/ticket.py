"""What we know of a job from having submitted it. This outlives the job's rows."""

from functools import lru_cache

import msgspec

from chaos.history.events import Answered, Asked, CallOutcome, JobSpec
from chaos.history.ledger import Execution

_NOT_YET = float("inf")


class Kin(msgspec.Struct, gc=False):
    """A job's place among the children, or the ticks, of another."""

    parent: str
    child: str | None = None
    tick: float | None = None
    retried: bool = False
    after: tuple[str, ...] = ()
    """The keys of the jobs that it depends on."""
    unmet: int = 0
    """How many of them have not succeeded."""
    freed_at: float = 0.0
    """When the last of them was seen to."""
    run_ends: tuple[float, ...] = ()
    """In the ledger's order."""


class Ticket(msgspec.Struct, gc=False):
    spec: JobSpec
    asked_at: float
    outcome: CallOutcome | None = None
    answered_at: float = _NOT_YET
    kin: Kin | None = None
    is_service: bool = False

    cancel_asked: bool = False
    may_be_cancelled: bool = False
    """A cancel was accepted, or got no clear answer."""
    cancelled_at: float = _NOT_YET
    """When a cancel was first accepted."""
    hold_asked: bool = False
    release_asked: bool = False
    """Since the last hold."""
    operated_on: bool = False
    """By one of the target's own operations, whose effect we do not know."""
    unanswered: int = 1

    end: str | None = None
    """The final state that its authority shows, or that its absence stands for."""
    ended_at: float = _NOT_YET
    finished_runs: tuple[str, ...] = ()
    """The marks of the runs that the ledger shows to have reached their end."""

    workers: frozenset[str] = frozenset()
    """The nodes on which it is known to have been placed."""
    hit: frozenset[str] = frozenset()
    """The nodes that faults hit during its life."""
    outage: float = 0.0
    """The longest time, in its life, for which the cluster was beyond what it tolerates."""
    starved: bool = False
    """The harness stalled or the machine was overloaded during its life."""
    unseen_for: float = 0.0
    """For how long before `asked_at` a tick may have been under way."""

    @property
    def is_tick(self) -> bool:
        return self.kin is not None and self.kin.tick is not None

    @property
    def is_bound(self) -> bool:
        """It depends on a job that has not succeeded."""
        return self.kin is not None and self.kin.unmet > 0

    @property
    def is_dependent(self) -> bool:
        return self.kin is not None and bool(self.kin.after)

    @property
    def planned_retries(self) -> int:
        return int(self.kin is not None and self.kin.retried)

    @property
    def is_stopped(self) -> bool:
        return self.cancelled_at < _NOT_YET

    @property
    def ended_as_asked(self) -> bool:
        if self.cancel_asked and self.end != "succeeded":
            # Not every scheduler has a state of its own for a job that it killed.
            return self.end == "cancelled" or self.may_be_cancelled or self._ran_as_asked
        return self._ran_as_asked

    @property
    def _ran_as_asked(self) -> bool:
        return self.end == ("failed" if self.spec.fails else "succeeded") and not self.is_service

    def ask(self, asked: Asked) -> None:
        self.unanswered += 1
        if asked.operation == "cancel":
            self.cancel_asked = True
        elif asked.operation in ("hold", "release"):
            self.hold_asked, self.release_asked = True, asked.operation == "release"
        else:
            self.operated_on = True

    def hear(self, asked: Asked, answer: Answered) -> None:
        self.unanswered -= 1
        if asked.operation == "submit":
            self.outcome, self.answered_at = answer.outcome, answer.t
        elif asked.operation == "cancel":
            self.may_be_cancelled |= answer.outcome != "refused"
            if answer.outcome == "accepted":
                self.cancelled_at = min(self.cancelled_at, answer.t)

    def finish(self, run: Execution) -> None:
        self.finished_runs += (run.mark,)
        if self.kin:
            self.kin.run_ends += (run.last,)

    def place(self, node: str) -> None:
        if node not in self.workers:
            self.workers = _joined(self.workers, frozenset([node]))

    def expose(self, hit: frozenset[str], outage: float) -> None:
        self.hit, self.outage = _joined(self.hit, hit), max(self.outage, outage)


@lru_cache(maxsize=1024)
def _joined(some: frozenset[str], others: frozenset[str]) -> frozenset[str]:
    """Cached, so that the many tickets of a soak share their sets."""
    return some | others
