"""This module says which run to make next to reproduce a finding, and tallies the runs so far.

An inquiry asks questions, such as which of some candidates shows the finding, and is sent the
answers. A `Reproduction` turns its questions into single attempts. Whoever holds it makes those:
`shrink` many at a time, and a hunt one at a time beside its search.
"""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from chaos.search.edits import Steps
from chaos.spec.dump import to_data
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.spec.workload import Workload

_MOST_CANDIDATES = 60
_FEWEST_UNCLEAR = 2
"""A candidate is given up once this many of its runs, and half of its tries, had no verdict."""

Shown = Literal["hit", "miss", "unclear"]


class Candidate(NamedTuple):
    steps: Steps
    workload: Workload

    @property
    def key(self) -> str:
        return repr(to_data([self.steps, self.workload]))


class Quorum(NamedTuple):
    """A candidate is accepted at so many hits, within so many tries."""

    hits: int
    tries: int
    deadline: float = 0.6
    """No more runs start for the candidate after this share of a shrink's budget."""


class Question(NamedTuple):
    """A question asks which candidate reaches the quorum. The answer is that one, or None."""

    purpose: str
    candidates: Iterable[Candidate]
    quorum: Quorum
    measures: bool = False
    """If true, every try is made on a fresh cluster, and counts towards the hit rate."""
    in_true_time: bool = False
    """If true, the runs are at speed 1, whatever the others have."""


Inquiry = Generator[Question, Candidate | None, None]


def proof(candidate: Candidate, tries: int) -> Question:
    """Speed distorts, so what it has shown must show in true time too."""
    return Question("proving it at speed 1", [candidate], Quorum(1, tries, 1), in_true_time=True)


@dataclass
class Tally:
    hits: int = 0
    misses: int = 0
    unclear: int = 0
    under_way: int = 0

    @property
    def runs(self) -> int:
        """A run with no verdict is left out of a hit rate."""
        return self.hits + self.misses


class Attempt(NamedTuple):
    question: Question
    candidate: Candidate
    scenario: Scenario
    tally: Tally


class Reproduction:
    def __init__(
        self,
        inquiry: Generator[Question, Candidate | None, object],
        load: Callable[[Candidate], Scenario],
    ) -> None:
        """`load` raises BadInput for steps that make no sense, such as a `start` with no `kill`."""
        self._inquiry, self._load = inquiry, load
        self.question: Question | None = None
        """The question is None once the inquiry is over."""
        self.attempts = self.misses = 0
        self._open: list[Attempt] = []
        self._rates: dict[str, Tally] = {}
        self._rejected: set[tuple[str, Quorum]] = set()
        self._answer(None)

    def rate(self, candidate: Candidate) -> Tally:
        """Returns the runs that measured the candidate. Those that chose it would flatter it."""
        return self._rates.setdefault(candidate.key, Tally())

    def upcoming(self) -> Attempt | None:
        """Returns None if the attempts under way must end first."""
        spare = [
            each
            for each in self._open
            if each.tally.runs + each.tally.under_way < each.question.quorum.tries
        ]
        # The likeliest is settled first, and the others take turns.
        return min(spare, key=_turn, default=None)

    def begin(self, attempt: Attempt) -> None:
        attempt.tally.under_way += 1
        self.attempts += 1

    def is_needed(self, attempt: Attempt) -> bool:
        return any(attempt is each for each in self._open)

    def note(self, attempt: Attempt, shown: Shown | None) -> None:
        """`shown` is None for an attempt that was cut short."""
        tally = attempt.tally
        tally.under_way -= 1
        tally.hits += shown == "hit"
        tally.misses += shown == "miss"
        tally.unclear += shown == "unclear"
        self.misses += shown == "miss"
        if self.is_needed(attempt):
            is_decided, winner = self._review()
            if is_decided:
                self._answer(winner)

    def skip(self) -> None:
        """Leaves the question at hand unanswered."""
        self._answer(None)

    def _answer(self, winner: Candidate | None) -> None:
        while True:
            try:
                self.question = self._inquiry.send(winner)
            except StopIteration:
                self.question, self._open = None, []
                return
            self._open = list(self._attempts_for(self.question))
            is_decided, winner = self._review()
            if not is_decided:
                return

    def _attempts_for(self, question: Question) -> Iterable[Attempt]:
        candidates = {each.key: each for each in islice(question.candidates, _MOST_CANDIDATES)}
        for key, candidate in candidates.items():
            if question.measures or (key, question.quorum) not in self._rejected:
                tally = self.rate(candidate) if question.measures else Tally()
                try:
                    yield Attempt(question, candidate, self._load(candidate), tally)
                except BadInput:
                    continue

    def _review(self) -> tuple[bool, Candidate | None]:
        """Tells whether the question is decided, and for whom."""
        for attempt in list(self._open):
            question, candidate, _, tally = attempt
            hits, tries, _ = question.quorum
            is_hopeless = tally.unclear >= max(_FEWEST_UNCLEAR, tries / 2)
            is_over = is_hopeless or tally.runs >= tries
            if tally.hits >= hits and (is_over or not question.measures):
                return True, candidate
            if is_over or (tally.misses > tries - hits and not question.measures):
                self._rejected.add((candidate.key, question.quorum))
                self._open = [each for each in self._open if each is not attempt]
        return not self._open, None


def _turn(attempt: Attempt) -> tuple[bool, int]:
    tally = attempt.tally
    return not tally.hits or bool(tally.misses), tally.runs + tally.unclear + tally.under_way
