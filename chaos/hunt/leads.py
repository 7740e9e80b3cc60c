"""A lead is what a hunt follows up beside its search: a finding, a remembered cause, or a doubt."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from chaos.history.result import Doubt, Finding, Result
from chaos.hunt.explain import RUNS, Circumstances, Explanation
from chaos.hunt.log import HuntLog, Phase
from chaos.report.wording.rates import runs_to_hit
from chaos.search.reproduction import Attempt, Candidate, Inquiry, Question, Quorum, Reproduction
from chaos.spec.scenario import Scenario
from chaos.store.hunt import Cause

Load = Callable[[Candidate], Scenario]
_MOST_TRIES = 15


class Lead(ABC):
    PHASE: Phase = "explaining"
    reproduction: Reproduction
    speed = 1
    """No run of the lead is faster than this."""

    def __init__(self, title: str, seconds: float) -> None:
        self.title, self.seconds = title, seconds
        """One run takes about so many seconds at speed 1, from the start of a cluster."""
        self.spent = 0.0
        self.sought: list[str] = []
        """A run may stop at these signatures."""

    @abstractmethod
    def is_shown(self, findings: list[Finding], doubts: list[Doubt]) -> bool: ...

    @property
    def is_over(self) -> bool:
        return self.reproduction.question is None

    @property
    def needs_speed(self) -> bool:
        """Tells whether the lead keeps showing at speed, and has not shown in true time."""
        return False

    def wants_a_whole_run(self, attempt: Attempt) -> bool:
        return False

    @property
    def can_wait(self) -> bool:
        """A lead can wait if its signature has a good reproducer, or another lead works on one."""
        return False


_L = TypeVar("_L", bound=Lead)


class Leads:
    """This holds the leads that are open, each with whatever takes in its attempts."""

    def __init__(self, log: HuntLog) -> None:
        self._log = log
        self._open: dict[Lead, Callable[[], None]] = {}

    def __iter__(self) -> Iterator[Lead]:
        return iter(self._open)

    def of(self, kind: type[_L]) -> list[_L]:
        return [lead for lead in self._open if isinstance(lead, kind)]

    def add(self, lead: _L, review: Callable[[_L], None]) -> None:
        self._open[lead] = partial(review, lead)
        self.review(lead)

    def drop(self, lead: Lead) -> None:
        del self._open[lead]

    def review(self, lead: Lead) -> None:
        """Brings the record and the files up to date with a lead, and drops it once it is over."""
        if review := self._open.get(lead):
            if lead.is_over:
                self.drop(lead)
            review()
            self._log.save()


class CauseLead(Lead):
    def __init__(self, cause: Cause, seconds: float) -> None:
        super().__init__(cause.signatures[0], seconds)
        self.cause, self.sought = cause, list(cause.signatures)
        self.shown: tuple[Candidate, Result] | None = None
        """This run hit and went on to its end, so it shows what else comes with the finding."""

    @property
    @abstractmethod
    def best(self) -> Candidate: ...

    @property
    def whole_run(self) -> Result | None:
        return self.shown[1] if self.shown and self.shown[0] == self.best else None

    def is_shown(self, findings: list[Finding], doubts: list[Doubt]) -> bool:
        return any(finding.signature in self.sought for finding in findings)

    def wants_a_whole_run(self, attempt: Attempt) -> bool:
        return attempt.question.measures and attempt.candidate == self.best and not self.whole_run


class FindingLead(CauseLead):
    def __init__(
        self, cause: Cause, explanation: Explanation, load: Load, seconds: float, job: str
    ) -> None:
        super().__init__(cause, seconds)
        self.explanation, self.speed = explanation, explanation.speed
        self.job = (cause.run, job) if job else None
        """The finding showed in this run and this job."""
        self.reproduction = Reproduction(
            explanation.inquiry(lambda candidate: self.reproduction.rate(candidate)), load
        )

    @property
    def best(self) -> Candidate:
        return self.explanation.best

    @property
    def needs_speed(self) -> bool:
        return self.explanation.has_shown_again and not self.explanation.is_proven

    @property
    def can_wait(self) -> bool:
        question = self.reproduction.question
        is_measured = bool(question and question.measures and question.quorum.tries > RUNS)
        return is_measured or self.explanation.is_likely_misplaced


class KnownLead(CauseLead):
    """A hunt steers clear of what it has tried, so it must check what it found there."""

    PHASE = "checking known causes"

    def __init__(self, cause: Cause, reproducer: Candidate, load: Load, seconds: float) -> None:
        super().__init__(cause, seconds)
        self._reproducer, self.tries = reproducer, _tries_to_miss(cause)
        self.reproduction = Reproduction(self._inquiry(), load)

    @property
    def best(self) -> Candidate:
        return self._reproducer

    def _inquiry(self) -> Inquiry:
        # One hit shows that it is still there. Only misses alone show that it is gone.
        for tries in range(1, self.tries + 1):
            question = Question("running its reproducer", [self.best], Quorum(1, tries), True)
            if (yield question):
                return


def _tries_to_miss(cause: Cause) -> int:
    """A cause that is still there shows within so many runs 19 times in 20, up to a limit."""
    if cause.is_gone or not cause.hits:
        return RUNS
    odds = (cause.hits + 0.5) / (cause.runs + 1)
    return min(max(runs_to_hit(odds), RUNS), _MOST_TRIES)


class DoubtLead(Lead):
    TRIES = 2

    def __init__(self, doubt: Doubt, how: Circumstances, load: Load) -> None:
        super().__init__(doubt.message, how.seconds)
        self.doubt, self.has_come_back, self.speed = doubt, False, how.speed
        self._earlier_misses = 0
        self.reproduction = Reproduction(self._inquiry(how.neat_guess), load)

    @property
    def is_cleared(self) -> bool:
        misses = self.reproduction.misses - self._earlier_misses
        return not self.has_come_back and misses >= self.TRIES

    @property
    def needs_speed(self) -> bool:
        return self.is_cleared

    def is_shown(self, findings: list[Finding], doubts: list[Doubt]) -> bool:
        return any(is_alike(self.doubt, each) for each in doubts)

    def _inquiry(self, steps: Candidate) -> Inquiry:
        question = Question("playing its round again", [steps], Quorum(1, self.TRIES))
        self.has_come_back = (yield question) is not None
        if self.has_come_back and self.speed > 1:
            self._earlier_misses = self.reproduction.misses
            slowly = question._replace(purpose="playing it at speed 1", in_true_time=True)
            self.has_come_back = (yield slowly) is not None


def is_alike(one: Doubt, other: Doubt) -> bool:
    """Messages hold ids and times, so doubts with no signature go by their kind."""
    return one.signature == other.signature and (bool(one.signature) or one.kind == other.kind)


def is_the_same(one: Doubt, other: Doubt) -> bool:
    """Clearing one doubt says nothing of another of its kind that has other words."""
    if one.signature or other.signature:
        return one.signature == other.signature
    return re.sub(r"\d+", "", one.message) == re.sub(r"\d+", "", other.message)
