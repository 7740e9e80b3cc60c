"""This module decides when to cancel services and periodic jobs, which would never end."""

from collections.abc import Iterator

import msgspec

from chaos.checks.judging.judge import Judge
from chaos.checks.judging.settling import (
    Reported,
    has_fired_since_the_faults,
    open_symptoms,
    unread,
)
from chaos.history.families import Family
from chaos.history.nodes import NEVER
from chaos.history.state import State

_RETRY = 1.0
_LATE = 0.75
"""A cancel waits for this share of a period for the latest tick to end."""


class _Lifetime(msgspec.Struct):
    until: float
    asked_at: float = NEVER
    awaited: list[str] | None = None
    """These ticks were under way when the job's time was up."""


class EndlessJobs:
    """A cancel could hide that such a job is dead, so it waits until the job is seen to work."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._endless: dict[str, _Lifetime] = {}

    def begin(self, key: str, until: float) -> None:
        """Starts the job's lifetime, which any settle ends sooner."""
        self._endless[key] = _Lifetime(until)

    def over(self, state: State, now: float) -> Iterator[str]:
        """Yields the jobs to cancel now. One whose cancel is not accepted comes up again."""
        for key, lifetime in list(self._endless.items()):
            family = state.families.get(key)
            ticket = family.ticket if family else state.jobs.ticket(key)
            if ticket is None or ticket.is_stopped or (ticket.end and ticket.cancel_asked):
                del self._endless[key]
                continue
            if state.settling_since is not None:
                lifetime.until = min(lifetime.until, now)
            if now < max(lifetime.until, lifetime.asked_at + _RETRY) or ticket.unanswered:
                continue
            if ticket.cancel_asked or (
                self._is_judged(state, family, lifetime)
                if family
                else _serves(state, key, lifetime)
            ):
                lifetime.asked_at = now
                yield key

    def _is_judged(self, state: State, family: Family, lifetime: _Lifetime) -> bool:
        """Tells whether the checks have seen the job work, or have said that it does not."""
        keys = {family.key, *family.members}
        reported = (each for each in self._judge.persisting() if each.job and each.job.key in keys)
        if any(each.subject != family.head.subject for each in reported):
            return True  # Each further tick would only go the same way.
        if not has_fired_since_the_faults(state, family):
            return False
        if _may_have_stopped(state, family, lifetime):
            return False
        if lifetime.awaited is None:
            lifetime.awaited = list(family.under_way)
        # A tick may go with the cancel, and then cannot be judged.
        is_idle = not family.under_way or state.now > family.ticked_at + family.every * _LATE
        is_decided = self._is_decided(state, keys)
        return is_idle and is_decided and family.under_way.keys().isdisjoint(lifetime.awaited)

    def _is_decided(self, state: State, keys: set[str]) -> bool:
        """What only a node that stays down could settle is let go, but not for a failed read."""
        judge = self._judge
        if any(unread(state, state.undisturbed_since, Reported(judge).nodes)):
            symptoms = [x.symptom for name, x in judge.cases() if not judge.is_decided(name, x)]
        else:
            symptoms = list(open_symptoms(judge))
        return not any(each.job and each.job.key in keys for each in symptoms)


def _may_have_stopped(state: State, family: Family, lifetime: _Lifetime) -> bool:
    """The next tick is due, and no read has shown whether it came."""
    # Slow ticks always end with the next one due, so one that came after its time must do.
    if family.ticked_after > lifetime.until:
        return False
    is_due = state.now > family.ticked_at + family.every
    return is_due and state.authority.read_at(family.head) <= family.period_began_at + family.every


def _serves(state: State, key: str, lifetime: _Lifetime) -> bool:
    job, since = state.jobs.ours.get(key), max(state.undisturbed_since, lifetime.until)
    if not (job and job.state == "running" and state.is_calm_with_every_service):
        return False
    if state.authority.read_at(job) < since:
        return False
    runs = [run for run in state.ledger.runs(key) if not run.ended]
    return not state.target.has_ledger or any(
        run.alive_after >= since or not run.beats for run in runs
    )
