"""When to cancel the jobs that would otherwise never end: services, and periodic jobs."""

from collections.abc import Iterator

from chaos.checks.settling import has_fired_since_the_faults
from chaos.history.jobs import Job
from chaos.history.state import State

_RETRY = 1.0
_LATE = 0.75
"""The share of a period for which a cancel waits for a tick to end."""


class Tenures:
    """A cancel could hide that such a job is dead, so it waits until the job is seen to work."""

    def __init__(self) -> None:
        self._until: dict[str, float] = {}
        self._asked_at: dict[str, float] = {}

    def begin(self, key: str, until: float) -> None:
        """Every settle ends it sooner."""
        self._until[key] = until

    def over(self, state: State, now: float) -> Iterator[str]:
        """Those to cancel now. One whose cancel is not accepted comes up again."""
        for key, until in list(self._until.items()):
            family = state.families.get(key)
            ticket = family.ticket if family else state.jobs.ticket(key)
            if ticket is None or ticket.is_stopped or (ticket.end and ticket.cancel_asked):
                del self._until[key]
                self._asked_at.pop(key, None)
                continue
            settling = state.settling_since is not None
            is_due = (settling or now >= until) and now - self._asked_at.get(key, -_RETRY) >= _RETRY
            if not is_due or ticket.unanswered:
                continue
            if family:
                # A tick may go with the cancel, and then cannot be judged.
                is_idle = not family.under_way or now > family.ticked_at + family.every * _LATE
                works = is_idle and has_fired_since_the_faults(state, family)
            else:
                works = _is_serving(state, state.jobs.ours.get(key))
            if works or ticket.cancel_asked:
                self._asked_at[key] = now
                yield key


def _is_serving(state: State, job: Job | None) -> bool:
    calm = state.calm
    if not (job and job.state == "running" and calm.holds):
        return False
    if state.authority.read_at(job) < calm.since:
        return False
    runs = [run for run in state.ledger.runs(job.key) if not run.ended]
    return not state.target.has_ledger or any(
        run.alive_after >= calm.since or not run.beats for run in runs
    )
