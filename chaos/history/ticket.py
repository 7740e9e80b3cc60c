"""What we know of a job from having submitted it. This outlives the job's rows."""

from functools import lru_cache

import msgspec

from chaos.history.events import Answered, Asked, CallOutcome, JobSpec

_NOT_YET = float("inf")


class Ticket(msgspec.Struct, gc=False):
    spec: JobSpec
    asked_at: float
    outcome: CallOutcome | None = None
    answered_at: float = _NOT_YET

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

    @property
    def ended_as_asked(self) -> bool:
        if self.cancel_asked and self.end != "succeeded":
            # Not every scheduler has a state of its own for a job that it killed.
            return self.end == "cancelled" or self.may_be_cancelled or self._ran_as_asked
        return self._ran_as_asked

    @property
    def _ran_as_asked(self) -> bool:
        return self.end == ("failed" if self.spec.fails else "succeeded")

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

    def place(self, node: str) -> None:
        if node not in self.workers:
            self.workers = _joined(self.workers, frozenset([node]))

    def expose(self, hit: frozenset[str], outage: float) -> None:
        self.hit, self.outage = _joined(self.hit, hit), max(self.outage, outage)


@lru_cache(maxsize=1024)
def _joined(some: frozenset[str], others: frozenset[str]) -> frozenset[str]:
    """Cached, so that the many tickets of a soak share their sets."""
    return some | others
