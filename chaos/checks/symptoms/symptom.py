"""What a check can answer: wrong, right or unknown."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from chaos.history.jobs import Job
from chaos.history.nodes import NEVER, OWN_LIST


class Happened(NamedTuple):
    """An event that a fault could have caused within this time, and so a hazard could too."""

    since: float
    until: float = math.inf


class Lasts(NamedTuple):
    """A state that is wrong only if it lasts."""

    grace: float | None = None
    """None stands for the check's own."""
    after: Happened | None = None
    """The event that brought the state about, if a hazard could have caused that."""


class Forbidden:
    """An event that no fault explains, and so no hazard does."""


Claim = Lasts | Happened | Forbidden
LASTS, FORBIDDEN = Lasts(), Forbidden()


class Symptom(msgspec.Struct, gc=False):
    """Something wrong, as one check sees it."""

    node: str | None
    subject: str
    reason: str
    """The part of the signature that tells causes apart: no ids, no times."""
    summary: str
    seen: float = NEVER
    """When the oldest of the reads that show it began. NEVER if it is not known to be so now."""
    job: Job | None = None
    evidence: dict[str, Any] | None = None
    since: float | None = None
    """When it began, if that is known. A later value starts its grace afresh."""
    claim: Claim = LASTS
    unstated: str = ""
    """What the target would have to state for this to be a finding. Until then it is a doubt."""
    lasts: bool = False
    """It is a finding at once, and its check will say when it is `Gone`."""
    is_a_loop: bool = False
    """Its job keeps changing state, so other symptoms of that job come and go without end."""
    blocks: Literal["job", "node", "leader", "probe"] | None = "job"
    """What a settle stops waiting for while this is reported and lasts."""
    went_wrong_at: float | None = None
    """Where its cause is to be sought, if that is before its grace began."""
    retell: Callable[[float, float], str] | None = None
    """If its evidence has `counts` that rise, this gives the summary of a rise between any two."""

    def __post_init__(self) -> None:
        self.node = None if self.node == OWN_LIST else self.node

    @property
    def is_an_event(self) -> bool:
        """No later read can put it right, so it needs no grace and no calm."""
        return not isinstance(self.claim, Lasts)


class Gone(NamedTuple):
    """The end of a symptom that was a finding at once, and `lasts`."""

    node: str | None
    subject: str


class Reading(NamedTuple):
    """All that is wrong now under one key. What it leaves out is right, if it is `known`."""

    key: Hashable
    symptoms: Sequence[Symptom] = ()
    known: bool = True
