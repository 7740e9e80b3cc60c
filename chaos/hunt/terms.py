"""A hunt thinks in these terms. Its memory stores them, so only add fields, with defaults."""

from typing import Literal

import msgspec

from chaos.store.templates import readable

LOGGER, RUNNER, AS_WRITTEN = "the logger", "the runner", "as written"
"""These stand for the node that logged, the job's worker, and a fault's own `nodes`."""


class Moment(msgspec.Struct, frozen=True, order=True, array_like=True):
    """A moment is something that the system shows, and that a `wait` can wait for."""

    kind: Literal["log", "job", "leader", "worker", "view"]
    group: str = ""
    """The nodes of this group show the moment."""
    what: str = ""
    """This is a line's template, or a state."""
    before: str = ""
    """This is a pending job's earlier state, or the state that the authority shows instead."""

    def __str__(self) -> str:
        return {
            "log": f'{self.group} logs "{readable(self.what)}"',
            "job": f"a job is {self.what}" + (f" after being {self.before}" if self.before else ""),
            "leader": f"the leader of {self.group} changes" if self.group else "the leader changes",
            "worker": f"a worker is listed as {self.what}",
            "view": f"{self.group} shows a job {self.what} that is {self.before}",
        }[self.kind]


class FaultChoice(msgspec.Struct, frozen=True, order=True, array_like=True):
    """A choice is one fault on one victim."""

    fault: str
    """This is the fault's name in the menu."""
    victim: str
    long: bool = True
    """A long fault outlasts the system's timers."""

    def __str__(self) -> str:
        victim = {LOGGER: " the node that logged", RUNNER: " the job's worker", AS_WRITTEN: ""}
        whom = victim.get(self.victim, f" {self.victim}")
        return f"{self.fault}{whom}{'' if self.long else ', briefly'}"


class AimedFault(msgspec.Struct, frozen=True, array_like=True):
    """An aimed fault comes at a moment, or at any time if it has none."""

    moment: Moment | None
    choice: FaultChoice
    stays: bool = False
    """If true, the fault is still in force at the next moment."""


Route = tuple[AimedFault, ...]
"""A route brings a moment about. It is empty for a moment that comes by itself."""


def job_name(kind: str) -> str:
    """Returns what a hunt's steps call their job of this kind."""
    return f"{kind}-job"
