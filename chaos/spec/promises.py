"""This module models what a system promises for its jobs, and the waivers of known findings."""

from typing import Annotated, Literal

from chaos.spec.model import Model
from chaos.spec.patterns import Day

Delivery = Literal["exactly-once", "at-least-once", "at-most-once", "best-effort"]


class Waiver(Model):
    """Accepts a known finding. It stays in the report."""

    match: Annotated[str, "A glob over the finding's signature."]
    reason: Annotated[str, "Why it is acceptable."]
    check: Annotated[str | None, "Only findings of this check."] = None
    expires: Annotated[Day | None, "The last day on which it applies."] = None
    ticket: Annotated[str | None, "Where the bug is tracked."] = None
    at_most: Annotated[int | None, "It applies only up to this many occurrences."] = None
