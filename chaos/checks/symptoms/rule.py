"""This is the one rule for hazards.

A symptom is judged twice: ignoring hazards, and allowing for them. If it is wrong both ways it is
a finding. If it is wrong only the first way it is a doubt, which names the hazard. So a hazard
never makes a finding, and never hides one.
"""

from typing import NamedTuple

import msgspec

from chaos.checks.symptoms.symptom import Happened, Lasts, Symptom
from chaos.history.events import DoubtKind
from chaos.history.hazards import OVERLOADED, Hazard, Hazards
from chaos.history.nodes import NEVER

_KINDS: dict[str, DoubtKind] = {
    "overload": "overload", "stall": "overload", "service": "fault", "clock": "fault",
}  # fmt: skip


class Ruling(NamedTuple):
    """A ruling is what a symptom comes to: a finding, or a doubt of some kind."""

    doubt: DoubtKind | None = None
    message: str = ""
    is_final: bool = True
    """If false, the symptom may yet become a finding by lasting longer."""


FINDING = Ruling()


class Case(msgspec.Struct, gc=False):
    """A case is a symptom over time."""

    symptom: Symptom
    grace: float = 0.0
    since: float | None = None
    """A read first showed the symptom then. It is None while no read that counts has."""
    age: float = 0.0
    """The symptom has lasted this long since the last fault, ignoring hazards and failed reads."""
    sure_age: float = 0.0
    """This age allows for hazards.

    An overload or a failed read pauses it, and others restart it.
    """
    overloaded: int = 0
    """An overload has paused the age for so many seconds."""
    restarted_by: Hazard | None = None
    counted_to: float = NEVER
    calm_since: float | None = None
    """The ages belong to the stretch of calm that began then."""
    known: bool = False
    overdue: bool = False
    """If true, the symptom has outlasted its grace, when hazards are ignored."""
    reported: bool = False
    """If true, the case has its final ruling, and is followed only to see whether it ends."""

    def restart(self) -> None:
        self.age = self.sure_age = self.overloaded = 0
        self.restarted_by = None

    def note_hazard(self, hazard: Hazard | None) -> None:
        if hazard and hazard.end > self.counted_to:
            self.sure_age, self.restarted_by = 0, hazard

    def count(self, until: float, last_to_end: Hazard | None, hazards: Hazards) -> None:
        """Adds the time up to `until`, in which the symptom is known to have lasted."""
        self.note_hazard(last_to_end)
        start = max(self.counted_to, last_to_end.end if last_to_end else NEVER)
        if until > start:
            overloaded = hazards.overloaded(start, until)
            self.sure_age += until - start - overloaded
            self.overloaded += overloaded
        if until > self.counted_to:
            self.age += until - self.counted_to
            self.counted_to = until


def rule(case: Case, hazards: Hazards, *, eager: bool = False) -> Ruling | None:
    """Returns None within the grace. With `eager` and no grace, one sighting is enough."""
    symptom, claim = case.symptom, case.symptom.claim

    def is_due(age: float) -> bool:
        return (eager and not case.grace) or (age >= case.grace and age > 0)

    if isinstance(claim, Lasts) and not is_due(case.age):
        return None
    event = claim.after if isinstance(claim, Lasts) else claim
    if isinstance(event, Happened) and (hazard := hazards.between(event.since, event.until)):
        return _doubt(_KINDS[hazard.kind], hazard.what, symptom)
    if isinstance(claim, Lasts):
        hazard = case.restarted_by
        if not is_due(case.sure_age) or (hazard and hazard.end > symptom.seen):
            return _too_soon_to_tell(case)._replace(is_final=False)
    if symptom.unstated:
        return Ruling("unstated", f"{symptom.summary}; {symptom.unstated}")
    return FINDING


def _too_soon_to_tell(case: Case) -> Ruling:
    if hazard := case.restarted_by:
        return _doubt(_KINDS[hazard.kind], hazard.what, case.symptom)
    if case.overloaded:
        return _doubt("overload", OVERLOADED, case.symptom)
    said = f"reads failed, so this may have outlasted its grace: {case.symptom.summary}"
    return Ruling("unread", said)


def _doubt(kind: DoubtKind, hazard: str, symptom: Symptom) -> Ruling:
    return Ruling(kind, f"{hazard}, which may or may not explain this: {symptom.reason}")
