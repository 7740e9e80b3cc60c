"""What a hunt thinks in. These are stored in its memory: only add, with defaults."""

from typing import Literal

import msgspec

from chaos.store.templates import readable

LOGGER, RUNNER, AS_WRITTEN = "the logger", "the runner", "as written"
"""The node that logged, the job's worker, and a fault's own `nodes`. No node has such a name."""


class Moment(msgspec.Struct, frozen=True, order=True, array_like=True):
    """Something that the system shows, and that a `wait` can wait for."""

    kind: Literal["log", "job", "leader", "worker", "view"]
    group: str = ""
    """The nodes that show it."""
    what: str = ""
    """A line's template, or a state."""
    before: str = ""
    """The earlier state of a job that is pending, or the one that the authority shows instead."""

    def __str__(self) -> str:
        return {
            "log": f'{self.group} logs "{readable(self.what)}"',
            "job": f"a job is {self.what}" + (f" after being {self.before}" if self.before else ""),
            "leader": f"the leader of {self.group} changes" if self.group else "the leader changes",
            "worker": f"a worker is listed as {self.what}",
            "view": f"{self.group} shows a job {self.what} that is {self.before}",
        }[self.kind]


class FaultChoice(msgspec.Struct, frozen=True, order=True, array_like=True):
    """A fault on a victim."""

    fault: str
    """Its name in the menu."""
    victim: str
    long: bool = True
    """It outlasts the system's timers."""

    def __str__(self) -> str:
        victim = {LOGGER: " the node that logged", RUNNER: " the job's worker", AS_WRITTEN: ""}
        whom = victim.get(self.victim, f" {self.victim}")
        return f"{self.fault}{whom}{'' if self.long else ', briefly'}"


class AimedFault(msgspec.Struct, frozen=True, array_like=True):
    """A fault at a moment, or at any time."""

    moment: Moment | None
    choice: FaultChoice
    stays: bool = False
    """It is still in force at the next moment."""


Route = tuple[AimedFault, ...]
"""What brings a moment about. Empty for one that comes by itself."""


def job_name(kind: str) -> str:
    """What a hunt's steps call their job of this kind."""
    return f"{kind}-job"
