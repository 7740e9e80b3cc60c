"""A check can answer that something is wrong, right or unknown."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from chaos.history.jobs import Job
from chaos.history.nodes import NEVER, OWN_LIST


class Happened(NamedTuple):
    """A fault could have caused this event within this time, and so a hazard could too."""

    since: float
    until: float = math.inf


class Lasts(NamedTuple):
    """This state is wrong only if it lasts."""

    grace: float | None = None
    """None stands for the check's own grace."""
    after: Happened | None = None
    """This is the event that brought the state about, if a hazard could have caused that."""


class Forbidden:
    """No fault explains this event, and so no hazard does."""


Claim = Lasts | Happened | Forbidden
LASTS, FORBIDDEN = Lasts(), Forbidden()


class Symptom(msgspec.Struct, gc=False):
    """A symptom is something wrong, as one check sees it."""

    node: str | None
    subject: str
    reason: str
    """This part of the signature tells causes apart, and has no ids or times."""
    summary: str
    seen: float = NEVER
    """The oldest read that shows the symptom began then. It is NEVER if that is unknown now."""
    job: Job | None = None
    evidence: dict[str, Any] | None = None
    since: float | None = None
    """The symptom began then, if that is known. A later value starts its grace afresh."""
    claim: Claim = LASTS
    unstated: str = ""
    """The target would have to state this for a finding. Until then the symptom is a doubt."""
    lasts: bool = False
    """If true, the symptom is a finding at once, and its check will say when it is `Gone`."""
    is_a_loop: bool = False
    """If true, the job keeps changing state, so its other symptoms come and go without end."""
    blocks: Literal["job", "node", "leader", "probe"] | None = "job"
    """A settle stops waiting for this while the symptom is reported and lasts."""
    went_wrong_at: float | None = None
    """The cause is to be sought at this time, if that is before the grace began."""
    retell: Callable[[float, float], str] | None = None
    """If its evidence has `counts` that rise, this gives the summary of a rise between any two."""

    def __post_init__(self) -> None:
        self.node = None if self.node == OWN_LIST else self.node

    @property
    def is_an_event(self) -> bool:
        """No later read can put an event right, so it needs no grace and no calm."""
        return not isinstance(self.claim, Lasts)


class Gone(NamedTuple):
    """This is the end of a symptom that was a finding at once, and `lasts`."""

    node: str | None
    subject: str


class Reading(NamedTuple):
    """A reading has all that is wrong under one key. If it is `known`, all else is right."""

    key: Hashable
    symptoms: Sequence[Symptom] = ()
    known: bool = True
