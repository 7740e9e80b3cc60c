"""Every check is made of these parts."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

from chaos.checks.invariants.promise import Promise
from chaos.checks.symptoms.rule import Case
from chaos.checks.symptoms.symptom import Gone, Reading, Symptom
from chaos.checks.symptoms.watch import Watch
from chaos.checks.tallies.stopwatch import Stopwatch
from chaos.history.events import Event, JobsPoll
from chaos.history.jobs import Job
from chaos.history.result import Doubt
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks


class Later(NamedTuple):
    """This is a user's code, which a live run calls outside its lock.

    It must not read the state.
    """

    work: Callable[[], list[Reading | Doubt]]


Answer = Symptom | Gone | Reading | Doubt | Later
"""A symptom on its own is ruled on at once. One in a reading is followed from read to read."""


class Context(NamedTuple):
    """The judge shares this among the checks of one cluster."""

    promise: Promise
    stopwatch: Stopwatch
    """When a check looks, this has seen every event but the one at hand."""
    obstacles: Callable[[], list[Case]]
    """This gives the open cases of the checks whose symptoms can keep jobs waiting."""


class Invariant:
    """An invariant is a check. It is fed the events that it lists, once the state has them."""

    EVENTS: ClassVar[tuple[type[Event], ...]]
    CALM_ONLY: ClassVar[bool] = True
    """If true, the grace counts calm time alone."""
    EAGER: ClassVar[bool] = False
    """If true and there is no grace, one sighting is enough."""
    ONE_OFF: ClassVar[bool] = False
    """If true, what the check finds has happened, and cannot clear later."""
    LAGS: ClassVar[bool] = False
    """If true, in a live run the check looks some time after each event."""
    BLAMES_READS: ClassVar[bool] = False
    """If true, the check reports reads that keep failing. With no such check, those are a doubt."""
    ASKED_BY: ClassVar[str] = ""
    """Without this step the check does not apply."""
    HOLDS_UP_JOBS: ClassVar[bool] = False
    """If true, the symptoms can keep jobs waiting, so within their grace that is no finding."""
    context: Context

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        self.settings, self.state, self.checks = settings, state, checks
        self.examined = 0
        self.broken = ""
        """This says why a part of the check has given up, while the others go on."""
        self.watch = Watch(state, self.grace(), calm_only=self.CALM_ONLY, eager=self.EAGER)
        """The judge updates this. A check only asks it what is open and what it has reported."""

    def grace(self) -> float:
        return getattr(self.settings, "grace", 0.0)

    def see(self, event: Any, changes: Changes) -> Iterable[Answer]:
        raise NotImplementedError

    def will_see_the_end_of(self, symptom: Symptom) -> bool:
        return not self.ONE_OFF

    def suspicions(self) -> Iterable[str]:
        """Returns what a quiet point must stay open for, beside open symptoms."""
        return ()

    def wants_a_rest(self) -> bool:
        """Tells whether the check has seen something that only a quiet point can decide."""
        return False

    def unexercised(self) -> list[str]:
        """Returns the settings that had nothing to judge, though others had."""
        return []

    def carry_over(self, earlier: Any) -> None:
        """Keeps what the same check knew on the cluster before a rebuild."""
        self.examined, self.broken = earlier.examined, earlier.broken

    def note(self) -> str:
        """Returns a remark for the table of checks."""
        return self.broken

    def doubts(self) -> Iterable[Doubt]:
        """Returns what the check is unsure of at the end of the run."""
        return ()


class JobInvariant(Invariant):
    """This sort of check looks at one job at a time, and only when that may have changed."""

    EVENTS: ClassVar[tuple[type[Event], ...]] = (JobsPoll,)
    TIMED: ClassVar[bool] = False
    """If true, our jobs are looked at on every poll, as they can go wrong with no change."""

    def symptoms(self, job: Job) -> Iterable[Symptom]:
        raise NotImplementedError

    def occasions(self, event: Any, changes: Changes) -> int:
        raise NotImplementedError

    def see(self, event: Any, changes: Changes) -> Iterator[Answer]:
        jobs, watched = self.state.jobs, self.watch.watched
        self.examined += self.occasions(event, changes)
        keys = [job.key for job in changes.jobs + changes.ended]
        keys += [key for key in watched if isinstance(key, str)]
        if self.TIMED:
            keys += [job.key for job in changes.to_review]
        for key in dict.fromkeys(keys):
            job = jobs.live.get(key)
            symptoms = list(self.symptoms(job)) if job else []
            if symptoms or key in watched:
                yield from (each for each in symptoms if each.is_an_event)
                yield Reading(key, [each for each in symptoms if not each.is_an_event])


def waits_for_the_backlog(symptom: Symptom, state: State) -> Symptom:
    """Starts the grace for a job whose run died only once the job cannot still be queued."""
    job, until = symptom.job, state.may_be_queued_until()
    if job and job.ticket and until is not None and not job.ticket.completions:
        symptom.since, symptom.went_wrong_at = max(until, job.since), job.since
    return symptom


def authority_says(state: State, job: Job) -> str:
    who = state.authority.node_of(job) or state.authority.TITLE
    return f"{who} shows it {job.truth.shown}" if job.truth else f"{who} does not list it"
