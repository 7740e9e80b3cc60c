"""The workload is the stream of jobs that runs beside the steps."""

from typing import Annotated, Literal

import msgspec

from chaos.spec.model import Model, fields
from chaos.spec.units import Duration, Rate, Share

MAX_RATE = 1000
_KINDS = "The odds of each of the target's kinds of job. Default: only plain ones."


class Mix(Model):
    """The share of jobs that meet each fate."""

    cancel: Annotated[Share, "Cancelled before they finish."] = Share(0)
    hold: Annotated[Share, "Held, and released a moment later."] = Share(0)
    fail: Annotated[Share, "Ending with exit status 1."] = Share(0)


Fate = Literal["finish", "cancel", "hold", "fail"]


class Workload(Model):
    """Jobs submitted all through the run, faults included."""

    rate: Annotated[Rate, "Jobs a second, on average. 0/s for none."] = Rate(1)
    runtime: Annotated[Duration, "How long each job runs."] = Duration(1, 3)
    ops: Annotated[Mix, "The share of jobs that are cancelled, held or fail."] = msgspec.field(
        default_factory=Mix
    )
    kinds: Annotated[dict[str, float], _KINDS] = {}

    def turned_off(self) -> "Workload":
        return Workload(rate=Rate(0), runtime=self.runtime)


class WorkloadChanges(Model):
    """Changes to the target's workload. What is not written stays as the target has it."""

    rate: Annotated[Rate | None, "Jobs a second, on average. 0/s for none."] = None
    runtime: Annotated[Duration | None, "How long each job runs."] = None
    ops: Annotated[Mix | None, "The share of jobs that are cancelled, held or fail."] = None
    kinds: Annotated[dict[str, float] | None, _KINDS] = None

    def applied_to(self, workload: Workload) -> Workload:
        values = {key: getattr(self, key) for key in fields(WorkloadChanges)}
        written = {key: value for key, value in values.items() if value is not None}
        return msgspec.structs.replace(workload, **written)
