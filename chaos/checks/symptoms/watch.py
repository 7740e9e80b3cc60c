"""A watch owns a check's open symptoms, and the clock that each runs on."""

from collections.abc import Hashable, Iterator, KeysView
from typing import NamedTuple

from chaos.checks.symptoms.rule import FINDING, Case, Ruling, rule
from chaos.checks.symptoms.symptom import Lasts, Reading, Symptom
from chaos.history.hazards import Hazard
from chaos.history.nodes import NEVER
from chaos.history.views import Views


class Circumstances(NamedTuple):
    """This says how things stood at the event that a reading is about."""

    now: float
    began: float
    """The read behind the event began at this time."""
    calm_since: float | None
    """This is None while the cluster is not calm."""
    round: int | None
    last_to_end: Hazard | None


class Watch:
    """Only a read that shows all well closes a case. An unknown read only stops its clock."""

    def __init__(self, state: Views, grace: float, *, calm_only: bool, eager: bool) -> None:
        """With `eager` and no grace, one sighting is enough."""
        self._hazards, self._group_of = state.hazards, state.target.group_of
        self.grace, self._calm_only, self._eager = grace, calm_only, eager
        self._cases: dict[Hashable, list[Case]] = {}
        self._rulings: dict[str, dict[str, Ruling]] = {}
        """Rulings are kept by job or other subject, and then by reason."""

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

    def has_reported(self, about: str, reason: str | None = None) -> bool:
        """Tells whether a job, or another subject, has had a final ruling."""
        rulings = self._rulings.get(about)
        return bool(
            rulings and any(x.is_final and reason in (None, why) for why, x in rulings.items())
        )

    def has_found(self, about: str) -> bool:
        return about in self._rulings and FINDING in self._rulings[about].values()

    def has_doubted(self, about: str) -> bool:
        return about in self._rulings and any(x.doubt for x in self._rulings[about].values())

    def forget(self, job: str) -> None:
        self._rulings.pop(job, None)

    def rule_at_once(self, symptom: Symptom, moment: Circumstances) -> list[tuple[Case, Ruling]]:
        """Rules on an event, or on a state that its check has measured from `since` to `seen`."""
        case = Case(symptom, self._grace_of(symptom), symptom.since)
        if not symptom.is_an_event:
            if symptom.since is None:
                raise ValueError("a symptom outside a reading needs a claim")
            case.counted_to = symptom.since
            case.count(symptom.seen, moment.last_to_end, self._hazards)
        return self._ruled([case])

    def update(self, reading: Reading, moment: Circumstances) -> list[tuple[Case, Ruling]]:
        """Returns the cases that have now outlasted their grace, in one way or both."""
        earlier = self._cases.pop(reading.key, [])
        same = {_identity(case.symptom): case for case in earlier}
        # Once it is overdue, another reason is another finding, which a waiver may not cover.
        in_grace = {_identity(case.symptom)[:2]: case for case in earlier if not case.overdue}
        cases: dict[int, Case] = {}
        for symptom in reading.symptoms:
            case = same.get(_identity(symptom)) or in_grace.get(_identity(symptom)[:2])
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
        ruled = self._ruled([case for case in cases.values() if self._counts_now(case, moment)])
        for case, ruling in ruled:
            if ruling.is_final and ruling.doubt and ruling.doubt != "unstated":
                del cases[id(case)]  # A hazard may have caused it, so the cluster may be sound.
        if cases:
            self._cases[reading.key] = list(cases.values())
        return ruled

    def _handed_over(self, symptom: Symptom, earlier: list[Case], reading: Reading) -> Case | None:
        """Returns the case that another node of the group showed, as API servers take turns."""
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
            case.restart()
        elif not case.known and symptom.seen > case.counted_to:
            # It was wrong before the reads failed and after, so it may have been all along.
            case.age += symptom.seen - case.counted_to if case.age and self._calm_only else 0
            case.note_hazard(self._last_to_end(case, moment))
            case.counted_to = symptom.seen
        case.symptom, case.grace, case.known = symptom, self._grace_of(symptom), True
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
                case.calm_since = moment.calm_since
                case.counted_to = max(case.counted_to, moment.calm_since)
                case.restart()
        case.count(until, self._last_to_end(case, moment), self._hazards)

    def _last_to_end(self, case: Case, moment: Circumstances) -> Hazard | None:
        """What must never be so, fault or no fault, is not excused by a hazard either."""
        return moment.last_to_end if self._calm_only or case.grace else None

    def _grace_of(self, symptom: Symptom) -> float:
        grace = symptom.claim.grace if isinstance(symptom.claim, Lasts) else 0.0
        return self.grace if grace is None else grace

    def _counts_now(self, case: Case, moment: Circumstances) -> bool:
        if case.reported or not case.known:
            return False
        since = moment.calm_since
        return not self._calm_only or (since is not None and case.symptom.seen >= since)

    def _ruled(self, cases: list[Case]) -> list[tuple[Case, Ruling]]:
        ruled = []
        for case in cases:
            if (ruling := rule(case, self._hazards, eager=self._eager)) is None:
                continue
            case.overdue, case.reported = True, ruling.is_final
            self._note(case.symptom, ruling)
            ruled.append((case, ruling))
        return ruled

    def _note(self, symptom: Symptom, ruling: Ruling) -> None:
        job = symptom.job
        about = [job.key] if job else []
        for key in about if job and job.subject == symptom.subject else [*about, symptom.subject]:
            rulings = self._rulings.setdefault(key, {})
            if rulings.get(symptom.reason) != FINDING:
                rulings[symptom.reason] = ruling


def _identity(symptom: Symptom) -> tuple[str | None, str, str]:
    return symptom.node, symptom.subject, symptom.reason
