"""This module models kinds of job: other submit values, services, families and periodic jobs."""

from typing import Annotated, Any

from chaos.spec.calls import Operation
from chaos.spec.model import Model
from chaos.spec.units import Duration, Seconds

PLAIN = "plain"
"""A job that names no kind has this one. Its `with` holds the defaults of every kind."""
MAX_CHILDREN = 10_000
_SERVICE_LIFE, _TICKS_A_LIFE = Duration(10, 30), 3


class Child(Model):
    """One of the jobs that a single submit makes."""

    after: Annotated[list[str], "The children that must succeed before it starts."] = []
    after_any: Annotated[list[str], "Those that must end, in any way, before it starts."] = []
    fails_with: Annotated[list[str], "If one of these does not succeed, it must end too."] = []
    retried: Annotated[bool, "Its first run exits with status 1, and must be retried."] = False


class Kind(Model):
    """A kind of job."""

    with_: Annotated[dict[str, Any], "Values for ${job.KEY}."] = {}
    runtime: Annotated[Duration | None, "How long each runs. Default: the workload's."] = None
    tries: Annotated[int | None, "The most runs that the system gives each."] = None
    backoff: Annotated[Seconds | None, "The longest that the system waits before a retry."] = None
    time_limit: Annotated[Seconds | None, "The system must end a run that lasts longer."] = None
    submit: Annotated[Operation | None, "In place of the operation of this name."] = None
    cancel: Annotated[Operation | None, "In place of the operation of this name."] = None
    children: Annotated[
        int | dict[str, Child] | None, "The size of an array, or the tasks of a workflow by name."
    ] = None
    service: Annotated[bool, "It is to run until it is cancelled."] = False
    every: Annotated[Seconds | None, "It is periodic, with this time between ticks."] = None
    overlap: Annotated[bool, "A tick may run while an earlier one still does."] = True
    standing: Annotated[bool, "The system has it from the start, and for good."] = False
    for_: Annotated[Duration | None, "How long the workload keeps a service or a periodic job."] = (
        None
    )

    @property
    def tasks(self) -> dict[str, Child]:
        """Maps each child's name to the child. The children of an array are numbered from 0."""
        if isinstance(self.children, int):
            return dict.fromkeys(map(str, range(min(self.children, MAX_CHILDREN))), Child())
        return self.children or {}

    @property
    def operations(self) -> dict[str, Operation]:
        own = {"submit": self.submit, "cancel": self.cancel}
        return {name: operation for name, operation in own.items() if operation}

    @property
    def is_family(self) -> bool:
        """Tells whether a job of this kind runs through its children or its ticks, not itself."""
        return bool(self.children or self.every)

    @property
    def is_endless(self) -> bool:
        return self.service or bool(self.every)

    def runtime_within_limit(self, runtime: float) -> float:
        """Rounds a runtime and caps it at half the time limit, as a timeout could hide a loss."""
        return min(round(runtime), self.time_limit / 2 if self.time_limit else runtime + 1)

    @property
    def lifetime(self) -> Duration:
        return self.for_ or (
            Duration.of(_TICKS_A_LIFE * self.every) if self.every else _SERVICE_LIFE
        )
