"""This check finds a tick of a periodic job that fires twice, or not at all."""

from collections import defaultdict, deque
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import permutations
from typing import Any

from chaos.checks.invariants.base import Answer, Invariant
from chaos.checks.invariants.ticks import Gap, Ticks
from chaos.checks.symptoms.symptom import FORBIDDEN, LASTS, Claim, Happened, Lasts, Reading, Symptom
from chaos.history import events as e
from chaos.history.families import Family
from chaos.history.jobs import Job
from chaos.history.ledger import Execution
from chaos.history.nodes import NEVER
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks
from chaos.spec.text import plural

_STOPS, _SKIPPED = "a periodic job stops firing", "a tick never fires"
_OVERLAP = "ticks overlap, though that is forbidden"
_RECENT_RUNS = 8


class Schedule(Invariant):
    EVENTS = (e.JobsPoll, e.LedgerPoll, e.FaultBegan, e.FaultEnded, e.NodeUp, e.NodeDown)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._ticks: dict[str, Ticks] = {}
        self._runs: dict[str, deque[tuple[Job, Execution]]] = defaultdict(
            lambda: deque(maxlen=_RECENT_RUNS)
        )

    def will_see_the_end_of(self, symptom: Symptom) -> bool:
        return symptom.reason == _STOPS

    def see(self, event: e.Event, changes: Changes) -> Iterator[Answer]:
        state = self.state
        if not state.ready:
            return
        if isinstance(event, e.LedgerPoll | e.JobsPoll):
            jobs = changes.ticks if isinstance(event, e.JobsPoll) else changes.jobs
            for job in jobs:
                yield from self._overlap(job)
        if isinstance(event, e.LedgerPoll):
            return
        followed = [x for x in state.families.periodic.values() if self._is_followed(x)]
        is_in_trouble = self._is_in_trouble()
        for family in followed:
            if is_in_trouble:
                self._ticks_of(family).note_trouble(event.t)
            if isinstance(event, e.FaultBegan) and event.offset:
                self._ticks_of(family).note_leap(abs(event.offset))
        for job in changes.ticks:
            yield from self._new_tick(job, changes.ticks)
        if isinstance(event, e.JobsPoll):
            for family in followed:
                yield Reading(family.key, [*self._silence(family), *self._gaps(family)])

    def _is_followed(self, family: Family) -> bool:
        ticks = self._ticks.get(family.key)
        return family.is_ticking or family.key in self.watch.watched or bool(ticks and ticks.gaps)

    def _ticks_of(self, family: Family) -> Ticks:
        if family.key not in self._ticks:
            self._ticks[family.key] = Ticks(family, self.settings.outage)
        return self._ticks[family.key]

    def _is_in_trouble(self) -> bool:
        """A takeover under a tolerated fault may cost a tick too."""
        calm = self.state.calm
        is_recent = self.state.now - calm.since < self.watch.grace
        return not calm.steady and (not calm.holds or is_recent)

    def _new_tick(self, job: Job, fresh: list[Job]) -> Iterator[Answer]:
        state, family = self.state, self.state.families.of(job)
        if family is None or job.truth is None or (due := job.truth.tick) is None:
            return
        self.examined += 1
        ticks, now = self._ticks_of(family), state.now
        just_begun = sum(state.families.of(x) is family and not x.seen_final for x in fresh)
        held_until = now if len(family.under_way) > just_begun else family.ended_at
        if earlier := ticks.add(job, due, now, held_until=held_until):
            said = f"fired twice for {_clock_time(due)}: as {earlier}, and as {job.subject}"
            yield self._symptom(family, "a tick fires twice", said, job, FORBIDDEN)
        if not self._is_in_trouble():
            ticks.note_calm_tick()
        stopped_at = max(family.ticket.cancelled_at, state.calm.since)
        if state.calm.holds and family.ticked_after > stopped_at + self.watch.grace:
            said = f"was cancelled, and has fired again as {job.subject}"
            reason = "a cancelled periodic job goes on firing"
            claim = Happened(family.ticked_after - self.watch.grace)
            yield self._symptom(family, reason, said, job, claim)

    def _silence(self, family: Family) -> Iterator[Symptom]:
        state, ticket = self.state, family.ticket
        is_held = family.under_way and not family.kind.overlap
        if not family.is_ticking or ticket.may_be_cancelled or ticket.operated_on or is_held:
            return
        last = max(family.period_began_at, ticket.answered_at, state.calm.since)
        due, seen = last + self._ticks_of(family).every, state.authority.read_at(family.head)
        # A fault moves the time at which the next tick is due, and does not bring the last back.
        was_open = (
            any(self.watch.reported_under(family.key)) and family.ticked_at < state.calm.since
        )
        if (state.now if seen == NEVER else seen) > due or was_open:
            said = "has stopped firing" if family.members else "has never fired"
            symptom = self._symptom(family, _STOPS, f"is due every {family.kind.every}, and {said}")
            # With no list, a tick is seen only once it runs, which may be after a backlog.
            queued_until = state.may_be_queued_until() or NEVER
            symptom.seen, symptom.since = seen, min(max(due, queued_until), state.now)
            yield symptom

    def _gaps(self, family: Family) -> Iterator[Symptom]:
        """Each gap has the grace, to be filled late."""
        ticks = self._ticks_of(family)
        for gap in list(ticks.gaps):
            span = f"between {_clock_time(gap.after)} and {_clock_time(gap.before)}"
            subject = _subject(family.key, gap)
            if self.watch.has_reported(subject):
                ticks.gaps.remove(gap)
                continue
            excused = f", where at most {gap.excused} may be missing" if gap.excused else ""
            said = f"lacks {plural(ticks.missing(gap), 'tick')} {span}{excused}"
            symptom = self._symptom(family, _SKIPPED, said)
            symptom.subject, symptom.since, symptom.blocks = subject, gap.noticed, None
            symptom.seen = self.state.authority.read_at(family.head)
            # A system that promises every tick must make up for a hazard, as for a fault.
            if self.settings.outage != "all":
                symptom.claim = Lasts(after=Happened(gap.opened - self.watch.grace, gap.noticed))
            yield symptom

    def _overlap(self, job: Job) -> Iterator[Symptom]:
        state, family = self.state, self.state.families.of(job)
        if family is None or family.kind.overlap:
            return
        recent = self._runs[family.key]
        recent += [
            (job, x) for x in state.ledger.runs(job.key) if all(x is not y for _, y in recent)
        ]
        for (one, first), (other, second) in permutations(recent, 2):
            # A worker that is cut off runs on, unknown to its scheduler.
            spared = one.ticket and not state.is_touched(one.ticket)
            overlaps = one.key != other.key and first.start <= second.start < first.last
            if overlaps and spared and not self.watch.has_reported(other.key, _OVERLAP):
                said = f"started {other.subject} while {one.subject} was still running"
                claim = self.context.promise.near(one, second.started_at, second.started_at)
                yield self._symptom(family, _OVERLAP, said, other, claim)

    def _symptom(
        self, family: Family, reason: str, said: str, job: Job | None = None, claim: Claim = LASTS
    ) -> Symptom:
        head = family.head
        node, about = self.state.authority.node_of(head), job or head
        summary = f"the periodic {head.title} {said}"
        return Symptom(node, about.subject, reason, summary, job=about, claim=claim)


def _subject(key: str, gap: Gap) -> str:
    return f"the ticks of {key} after {_clock_time(gap.after)}"


def _clock_time(moment: float) -> str:
    try:
        return datetime.fromtimestamp(moment, UTC).strftime("%H:%M:%S UTC")
    except (OverflowError, ValueError, OSError):
        return f"{moment:g}"
