"""The one rule for hazards.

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
    """What a symptom comes to: a finding, or a doubt of some kind."""

    doubt: DoubtKind | None = None
    message: str = ""
    is_final: bool = True
    """If not, the symptom may yet become a finding by lasting longer."""


FINDING = Ruling()


class Case(msgspec.Struct, gc=False):
    """A symptom over time."""

    symptom: Symptom
    grace: float = 0.0
    since: float | None = None
    """When a read first showed it. None while only a read that does not count suggests it."""
    age: float = 0.0
    """For how long it has lasted since the last fault, if hazards and failed reads are ignored."""
    sure_age: float = 0.0
    """The same, allowing for them. An overload or a failed read pauses it. The rest restart it."""
    overloaded: int = 0
    """For how many seconds an overload has paused it."""
    restarted_by: Hazard | None = None
    counted_to: float = NEVER
    calm_since: float | None = None
    """The start of the stretch of calm that its ages belong to."""
    known: bool = False
    overdue: bool = False
    """It has outlasted its grace, if hazards are ignored."""
    reported: bool = False
    """It has its final ruling, and is followed only to see whether it ends."""

    def restart(self) -> None:
        self.age = self.sure_age = self.overloaded = 0
        self.restarted_by = None

    def note_hazard(self, hazard: Hazard | None) -> None:
        if hazard and hazard.end > self.counted_to:
            self.sure_age, self.restarted_by = 0, hazard

    def count(self, until: float, last_to_end: Hazard | None, hazards: Hazards) -> None:
        """Adds the time up to `until`, in which it is known to have been wrong."""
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
    """None while it is within its grace. With `eager` and no grace, one sighting is enough."""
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
