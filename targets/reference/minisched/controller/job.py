"""A job and its transitions. Each returns a new job, which counts only once it is committed."""

from dataclasses import dataclass, field, replace
from typing import Self

from minisched import bugs
from minisched.protocol import CANNOT_START, Order, State

MAX_RETRIES = 1


@dataclass(frozen=True)
class Job:
    scheduler: str
    number: int  # unique within its scheduler only
    name: str
    command: list[str]
    state: str = State.PEND
    attempt: int = 1  # rises whenever a run is given up, for any reason
    retries: int = 0  # how often it has been rescheduled after failing
    boot: str | None = None  # the scheduler process that it was given to
    outcome: str | None = None  # fixed when it starts completing
    ended: float | None = None  # by the table's clock
    parked: bool = False  # not to be placed until its lost run has been written off
    after: list[str] = field(default_factory=list)  # the jobs that it still waits for
    limit: float | None = None  # the most seconds that each run may take

    @property
    def id(self) -> str:
        return f"{self.scheduler}.{self.number}"

    @property
    def waiting(self) -> bool:
        return self.state in (State.PEND, State.HELD)

    @property
    def allocated(self) -> bool:
        return self.state in (State.RUN, State.COMPLETING)

    def dispatched(self, boot: str) -> Self:
        return replace(self, state=State.RUN, boot=boot)

    def exited(self, status: int) -> Self:
        if bugs.on("launch-loop") and status == CANNOT_START:
            return self._next_attempt()  # blames the machine, so it costs no retry
        may_retry = self.retries < MAX_RETRIES
        if bugs.on("extra-retry"):
            may_retry = self.retries <= MAX_RETRIES
        if status != 0 and may_retry:
            limit = None if bugs.on("dropped-limit") else self.limit
            return replace(self._next_attempt(), retries=self.retries + 1, limit=limit)
        return self.completing(State.FAILED if status else State.DONE)

    def requeued(self) -> Self:
        """The replacement for a run that was lost with its machine."""
        if bugs.on("assumed-done"):
            return self.completing(State.DONE)  # no failure was reported
        if bugs.on("final-loss"):
            return self.completing(State.FAILED)  # only an exit status leads to a retry
        retries = 0 if bugs.on("dropped-tracker") else self.retries
        return replace(self._next_attempt(), retries=retries)

    def held(self) -> Self:
        return replace(self if self.waiting else self._next_attempt(), state=State.HELD)

    def released(self) -> Self:
        return replace(self, state=State.PEND)

    def completing(self, outcome: State) -> Self:
        return replace(self, state=State.COMPLETING, outcome=outcome)

    def finished(self, clock: float) -> Self:
        assert self.outcome is not None
        return replace(self, state=self.outcome, ended=clock)

    def order(self) -> Order:
        return Order(
            id=self.id,
            name=self.name,
            scheduler=self.scheduler,
            state=self.state,
            attempt=self.attempt,
            retries=self.retries,
            command=self.command,
            limit=self.limit,
        )

    def _next_attempt(self) -> Self:
        return replace(self, state=State.PEND, attempt=self.attempt + 1, boot=None)
