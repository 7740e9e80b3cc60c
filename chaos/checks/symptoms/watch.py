"""The one owner of a check's open symptoms, and of the clock that each runs on."""

from collections.abc import Hashable, Iterator, KeysView
from typing import NamedTuple

import msgspec

from chaos.checks.symptoms.excuses import (
    CLOCK_AHEAD,
    OVERLOADED,
    SERVICE_FLAPPED,
    Excuse,
    service_was_down,
)
from chaos.checks.symptoms.symptom import Reading, Symptom
from chaos.history.events import DoubtKind
from chaos.history.nodes import NEVER
from chaos.history.result import Doubt
from chaos.history.views import Views


class Circumstances(NamedTuple):
    """How things stood at the event that a reading is about."""

    now: float
    began: float
    """When the read behind it began."""
    calm_since: float | None
    """None while the cluster is not calm."""
    round: int | None
    service_down: str | None


class Case(msgspec.Struct, gc=False):
    """A symptom over time."""

    symptom: Symptom
    since: float | None = None
    """When a read first showed it. None while only a read that does not count suggests it."""
    age: float = 0.0
    """For how long it has been known to be wrong, since the cluster was last disturbed."""
    overloaded: int = 0
    """The seconds of that in which the machine was overloaded."""
    counted_to: float = NEVER
    calm_since: float | None = None
    """The stretch of calm that `age` belongs to."""
    wiped: float = 0.0
    """The age that it has lost to exits and starts of services, since any other disturbance."""
    gaps: float = 0.0
    """The time in that stretch for which it was unknown, between reads that showed it."""
    spans_grace: bool = False
    """With its gaps, it has outlasted its grace."""
    known: bool = False
    reported: bool = False


class Watch:
    """Only a read that shows it right closes a case. Unknown stops its clock, never resets it."""

    def __init__(self, state: Views, grace: float, *, calm_only: bool, eager: bool) -> None:
        """With `eager` and no grace, one sighting is enough."""
        self._calm, self._group_of = state.calm, state.target.group_of
        self.grace, self._calm_only, self._eager = grace, calm_only, eager
        self._cases: dict[Hashable, list[Case]] = {}
        self._reports: dict[str, set[str]] = {}
        self._excused: dict[tuple[str, str], dict[DoubtKind, Doubt]] = {}
        """By cause and kind, the first that would have been a finding but for an excuse."""
        self._unread: dict[str, Symptom] = {}
        """By reason, those that ended, and would have been findings but for failed reads."""

    @property
    def watched(self) -> KeysView[Hashable]:
        return self._cases.keys()

    def cases(self) -> Iterator[Case]:
        for cases in self._cases.values():
            yield from cases

    def reported_under(self, key: Hashable) -> list[Symptom]:
        return [case.symptom for case in self._cases.get(key, ()) if case.reported]

    def is_open(self, key: Hashable, subject: str) -> bool:
        return any(case.symptom.subject == subject for case in self._cases.get(key, ()))

    def has_reported(self, job: str, reason: str | None = None) -> bool:
        return job in self._reports and (reason is None or reason in self._reports[job])

    def note_report(self, symptom: Symptom) -> None:
        if symptom.job:
            self._reports.setdefault(symptom.job.key, set()).add(symptom.reason)

    def doubts(self) -> Iterator[Doubt]:
        """One for each kind of symptom that was only just spared from being a finding."""
        for by_kind in self._excused.values():
            yield from by_kind.values()
        for symptom in self._unread.values():
            said = f"reads failed, so this may have outlasted its grace: {symptom.summary}"
            yield Doubt("unread", said, symptom.seen, symptom.node)

    def forget(self, job: str) -> None:
        self._reports.pop(job, None)

    def update(self, reading: Reading, moment: Circumstances) -> list[Case]:
        """Returns the cases that have now outlasted their grace."""
        earlier = self._cases.pop(reading.key, [])
        same = {_identity(case.symptom): case for case in earlier}
        # Once reported, another reason is another finding, which a waiver may not cover.
        unreported = {_identity(case.symptom)[:2]: case for case in earlier if not case.reported}
        cases: dict[int, Case] = {}
        for symptom in reading.symptoms:
            case = same.get(_identity(symptom)) or unreported.get(_identity(symptom)[:2])
            case = case or self._handed_over(symptom, earlier, reading)
            if case is None or id(case) in cases:
                case = Case(symptom)
            if symptom.seen > NEVER:
                self._wrong(case, symptom, moment)
            else:
                self._unknown(case, moment)
            cases[id(case)] = case
        if not reading.known:
            for case in earlier:
                if id(case) not in cases:
                    self._unknown(case, moment)
                    cases[id(case)] = case
        for case in earlier:
            if case.spans_grace and not case.reported and id(case) not in cases:
                self._unread[case.symptom.reason] = case.symptom
        if cases:
            self._cases[reading.key] = list(cases.values())
        return [case for case in cases.values() if self._falls_due(case, moment)]

    def _handed_over(self, symptom: Symptom, earlier: list[Case], reading: Reading) -> Case | None:
        """The same thing, shown by another node of the group now: API servers take turns."""
        for case in earlier:
            old = case.symptom
            if (
                _identity(old)[1:] == _identity(symptom)[1:]
                and self._group_of(old.node or "") == self._group_of(symptom.node or "")
                and all(_identity(each)[:2] != _identity(old)[:2] for each in reading.symptoms)
            ):
                return case
        return None

    def _wrong(self, case: Case, symptom: Symptom, moment: Circumstances) -> None:
        if case.since is None or (symptom.since or NEVER) > case.since:
            case.since = case.counted_to = moment.now if symptom.since is None else symptom.since
            case.age = case.overloaded = case.gaps = case.wiped = 0
        elif not case.known:
            case.gaps += max(symptom.seen - case.counted_to, 0) if case.age else 0
            case.counted_to = max(case.counted_to, symptom.seen)
        case.symptom, case.known = symptom, True
        self._count(case, symptom.seen, moment)

    def _unknown(self, case: Case, moment: Circumstances) -> None:
        if case.known:
            # What a read showed holds until the next one begins.
            self._count(case, moment.began, moment)
        case.known = False

    def _count(self, case: Case, until: float, moment: Circumstances) -> None:
        if self._calm_only:
            if moment.calm_since is None:
                return
            if case.calm_since != moment.calm_since:
                then = NEVER if case.calm_since is None else case.calm_since
                only_exits = then >= self._calm.since_but_for_services
                case.wiped = case.wiped + case.age if only_exits else 0
                case.calm_since = moment.calm_since
                case.age = case.overloaded = case.gaps = 0
                case.counted_to = max(case.counted_to, moment.calm_since)
        if until > case.counted_to:
            case.age += until - case.counted_to
            case.overloaded += self._calm.overloaded(case.counted_to, until)
            case.counted_to = until

    def _falls_due(self, case: Case, moment: Circumstances) -> bool:
        symptom = case.symptom
        if case.reported or not case.known:
            return False
        if self._calm_only and (moment.calm_since is None or symptom.seen < moment.calm_since):
            return False
        grace = self.grace if symptom.grace is None else symptom.grace
        if grace or not self._eager:
            if case.age < grace or not case.age:
                case.spans_grace |= self._calm_only and case.age + case.gaps > grace
                if case.wiped and case.age + case.wiped >= 2 * grace:
                    self._excuse(symptom, SERVICE_FLAPPED)
                return False
            if case.age - case.overloaded < grace:
                self._excuse(symptom, OVERLOADED)
                return False
        if self._calm_only and symptom.seen < self._calm.caught_up_at + grace:
            self._excuse(symptom, CLOCK_AHEAD)
            return False
        if self._calm_only and moment.service_down:
            self._excuse(symptom, service_was_down(moment.service_down))
            return False
        self._excused.pop(self._cause(symptom), None)
        case.reported = True
        return True

    def _excuse(self, symptom: Symptom, excuse: Excuse) -> None:
        doubt = excuse.doubt(symptom.reason, symptom.seen, symptom.node)
        self._excused.setdefault(self._cause(symptom), {}).setdefault(doubt.kind, doubt)

    def _cause(self, symptom: Symptom) -> tuple[str, str]:
        """As in a signature, so that a waived finding stands in for no other group's doubt."""
        return self._group_of(symptom.node or ""), symptom.reason


def _identity(symptom: Symptom) -> tuple[str | None, str, str]:
    return symptom.node, symptom.subject, symptom.reason
