"""What every check is made of."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, ClassVar

import msgspec

from chaos.history.events import Event, JobsPoll
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER
from chaos.history.state import State


class Symptom(msgspec.Struct, gc=False):
    """Something wrong, as one check sees it."""

    node: str | None
    subject: str
    reason: str
    """The part of the signature that tells causes apart: no ids, no times."""
    summary: str
    seen: float = NEVER
    """When the oldest of the reads that show it began. NEVER while they do not count."""
    job: Job | None = None
    evidence: dict[str, Any] | None = None
    since: float | None = None
    reported: bool = False


class PartCrashed(Exception):
    """One part of a check has given up, and the others go on."""


class Invariant:
    """A check that is fed the events it lists, each just after the state has absorbed it."""

    NAME: ClassVar[str]
    EVENTS: ClassVar[tuple[type[Event], ...]]

    def __init__(self, settings: Any, state: State) -> None:
        self.settings = settings
        self.state = state
        self.examined = 0
        self.watch = Watch(state, getattr(settings, "grace", 0.0))

    def see(self, event: Any) -> Iterable[Symptom]:
        raise NotImplementedError

    def undecided(self) -> Iterator[str]:
        """What a settle must still wait for."""
        for symptom in self.watch.symptoms():
            if not symptom.reported and symptom.seen > NEVER:
                yield symptom.summary


class Watch:
    """Symptoms that become findings if they outlast the grace in calm time."""

    def __init__(self, state: State, grace: float) -> None:
        self._state = state
        self.grace = grace
        self.open: dict[Any, list[Symptom]] = {}

    def symptoms(self) -> Iterator[Symptom]:
        for symptoms in self.open.values():
            yield from symptoms

    def update(self, key: Hashable, symptoms: Iterable[Symptom]) -> None:
        """Says all that is wrong now under one key. A symptom that goes on keeps its age."""
        current = list(symptoms)
        if not current:
            self.open.pop(key, None)
            return
        earlier = self.open.get(key, ())
        same = {(each.node, each.subject, each.reason): each for each in earlier}
        # Once reported, another reason is another finding, which a waiver may not cover.
        ripening = {(each.node, each.subject): each for each in earlier if not each.reported}
        for symptom in current:
            about = (symptom.node, symptom.subject)
            before = same.get((*about, symptom.reason)) or ripening.get(about)
            symptom.reported = bool(before and before.reported)
            if symptom.since is None:
                goes_on = before is not None and before.seen > NEVER
                symptom.since = before.since if before and goes_on else self._state.now
        self.open[key] = current

    def ripe(self) -> Iterator[Symptom]:
        state = self._state
        for symptom in self.symptoms() if state.calm else ():
            age = symptom.seen - max(symptom.since or 0, state.calm_since)
            if age < self.grace or symptom.reported:
                continue
            starved = sum(symptom.seen - age < end <= symptom.seen for end in state.overloads)
            if self.grace and age - starved < self.grace:
                state.unjudged[symptom.reason] = None
                continue
            state.unjudged.pop(symptom.reason, None)
            symptom.reported = True
            yield symptom


class JobInvariant(Invariant):
    """A check with a grace that looks at one job at a time, and only when it may have changed."""

    EVENTS: ClassVar[tuple[type[Event], ...]] = (JobsPoll,)
    TIMED: ClassVar[bool] = False
    """Our own jobs can go wrong with no change in any view, so look at them on every poll."""

    def symptoms(self, job: Job) -> Iterable[Symptom]:
        raise NotImplementedError

    def occasions(self, poll: JobsPoll) -> int:
        raise NotImplementedError

    def see(self, event: JobsPoll) -> Iterable[Symptom]:
        jobs = self.state.jobs
        self.examined += self.occasions(event)
        keys = [job.key for job in self.state.changed]
        keys += [key for key in self.watch.open if isinstance(key, str)]
        for key in dict.fromkeys([*keys, *(jobs.ours if self.TIMED else ())]):
            job = jobs.live.get(key)
            self.watch.update(key, self.symptoms(job) if job else ())
        return self.watch.ripe()


def authority_says(state: State, job: Job) -> str:
    who = state.authority(job) or ("its owner" if state.target.observe.owners else "the leader")
    return f"{who} shows it {job.truth.shown}" if job.truth else f"{who} does not list it"
