"""An explanation leads from a finding to a reproducer: it confirms, simplifies and measures."""

from collections.abc import Callable, Generator, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from chaos.hunt.likeness import is_at_a_point
from chaos.hunt.sequence import FaultSequence, Writer
from chaos.hunt.terms import RUNNER, FaultChoice
from chaos.report.wording.rates import runs_to_hit
from chaos.search.edits import Steps, fault_count
from chaos.search.reproduction import Candidate, Inquiry, Question, Quorum, Tally, proof
from chaos.search.shrink import FEWER_FAULTS, Pass, StartingPoint, make_smaller, neat, shrink
from chaos.search.shrunk import starting_points
from chaos.search.suspects import undoing
from chaos.spec import steps as s
from chaos.spec.scenario import Scenario
from chaos.spec.units import Count, Duration
from chaos.store.stored import StoredRun

RUNS = 3
"""So many runs measure a reproducer. If time is left it gets as many again."""
WATCH: Steps = [s.Sleep(Duration.of(30))]
"""These steps serve a finding that needs only the workload."""
_MOST_REPEATS = 15
_RETRY_WAIT = Duration.of(60)


class Circumstances(NamedTuple):
    """Circumstances say how a finding came about."""

    guess: Candidate
    """The finding's round is the first guess at its reproducer."""
    run: Path
    sequences: tuple[FaultSequence, ...] = ()
    """The cluster played these sequences since it last settled, the latest first."""
    seconds: float = 60.0
    """One run of the guess takes about this long at speed 1."""
    wider: tuple[Steps, ...] = ()
    """These hold more of what the cluster went through, in case the guess has too little."""
    is_plain: bool = False
    """If true and the guess shows the finding, nothing in the guess is needless."""
    speed: int = 1

    @property
    def steps(self) -> Steps:
        return self.guess.steps

    @property
    def is_exact(self) -> bool:
        """A fault that came at a held message or sync plays alike each time."""
        return self.is_plain and is_at_a_point(self.steps)

    @property
    def neat_guess(self) -> Candidate:
        return self.guess._replace(steps=neat(self.steps) or WATCH)


class Explanation:
    """An explanation is the inquiry into one finding."""

    def __init__(
        self,
        scenario: Scenario,
        writer: Writer,
        signature: str,
        how: Circumstances,
        *,
        has_a_job: bool,
        was_retried: bool,
        is_tentative: bool,
        is_first: bool,
    ) -> None:
        """A finding that `is_tentative` is given up if its own steps do not show it again.

        Other steps are tried only if it `is_first` of its signature, or they would only lead back
        to the earlier cause.
        """
        self.is_tentative, self._is_first = is_tentative, is_first
        self._scenario, self._writer, self._signature, self._how = scenario, writer, signature, how
        self._has_a_job, self._was_retried = has_a_job, was_retried
        self.best = how.guess
        self.has_shown_again = False
        self.speed, self.is_proven = how.speed, how.speed == 1
        """A finding is proven once it has shown in true time."""

    @property
    def is_likely_misplaced(self) -> bool:
        """Under a workload, a known symptom that shows late is often blamed on the wrong round."""
        return self.is_tentative and not (self._how.is_plain or self.has_shown_again)

    def inquiry(self, rate: Callable[[Candidate], Tally]) -> Inquiry:
        """A bug that always shows takes three runs, and one round with no fault."""
        plainer: list[Pass] = [
            ("trying with no fault", self._faultless, Quorum(1, 1)),
            ("trying with less", self._plainer, Quorum(2, 2)),
        ]
        passes = plainer if self._how.sequences else list(FEWER_FAULTS)
        if self._how.is_plain:
            passes = []
        # Steps that will stay as they are can be confirmed and proven in one run.
        if (yield from self._confirm(in_true_time=not passes)):
            self.is_proven |= not passes
            yield from make_smaller(self.best, passes, self._improved)
            if self._how.is_exact:
                return
        elif self._is_first:
            workload = self._scenario.workload
            passes = [*plainer, *FEWER_FAULTS]
            near = self._near_guesses()
            found = yield from shrink(near, self._how.guess.workload, self._improved, passes)
            if not found:
                yield from shrink(self._far_guesses(), workload, self._improved, FEWER_FAULTS)
        if not self.has_shown_again:
            return
        yield from self._prove(1)
        yield _measure(self.best, RUNS)
        once = self.best
        if rate(once).misses:
            # Whichever is better stays. A rare bug is still a bug.
            repeated = _repeated(once, rate(once))
            yield _measure(repeated, RUNS)._replace(purpose="repeating it")
            if rate(repeated).hits * rate(once).runs > rate(once).hits * rate(repeated).runs:
                self.best = repeated
        yield from self._prove(2)
        if self.is_proven:
            yield _measure(self.best, 2 * RUNS)

    def _confirm(self, *, in_true_time: bool) -> Generator[Question, Candidate | None, bool]:
        """An exact fault is its own best guess, so it gets a few tries before any other does."""
        for tries in range(1, 1 + (RUNS if self._how.is_exact else 1)):
            if (yield Question("confirming", [self.best], Quorum(1, tries), True, in_true_time)):
                return True
        return False

    def _prove(self, tries: int) -> Inquiry:
        if not self.is_proven:
            self.is_proven = (yield proof(self.best, tries)) is not None

    def _improved(self, best: Candidate) -> None:
        self.best, self.has_shown_again = best, True

    def _steps(self, sequence: FaultSequence) -> Steps:
        return self._writer.steps(sequence, optional=False)

    def _near_guesses(self) -> Iterator[StartingPoint]:
        """The round may have met its bug by luck, so one hit is enough only if nothing is surer."""
        guess, sequences = self._how.steps, self._how.sequences
        earlier = [self._steps(sequence) for sequence in sequences[1:]]
        # Some symptoms show only while the workload goes on.
        busy = [*guess, s.Sleep(Duration.of(self._scenario.linger))]
        longer = map(self._writer.with_a_long_job, sequences[:1] if self._has_a_job else ())
        yield StartingPoint("trying more of its round", self._how.wider, Quorum(1, 1))
        yield StartingPoint("hitting a retried job", self._on_a_retry(), Quorum(2, 3))
        yield StartingPoint("hitting a longer job", longer, Quorum(2, 3))
        yield StartingPoint("trying the faults before it", earlier, Quorum(2, 2))
        yield from islice(self._from_the_run(), 1)
        yield StartingPoint("trying it again", [guess, busy, *earlier], Quorum(1, 4))

    def _far_guesses(self) -> Iterator[StartingPoint]:
        sequences = self._how.sequences
        in_a_row = [step for sequence in reversed(sequences) for step in self._steps(sequence)]
        together = [StartingPoint("trying them in a row", [in_a_row], Quorum(1, 3))]
        return chain(together if sequences[1:] else [], islice(self._from_the_run(), 1, None))

    def _on_a_retry(self) -> Iterator[Steps]:
        """A busy cluster has retried jobs, and a fresh one has none."""
        retried = s.Wait(state="running", retries=1, timeout=_RETRY_WAIT)
        for sequence in self._how.sequences[:1] if self._was_retried else ():
            for alone in self._unaimed(sequence) or [sequence]:
                yield [retried, *self._steps(alone)[1:]]

    def _from_the_run(self) -> Iterator[StartingPoint]:
        """The first guesses are the faults, each aimed at the line that came before it."""
        stored = StoredRun(self._how.run)
        result = stored.result()
        for finding in result.findings:
            if finding.signature == self._signature and finding.round:
                yield from starting_points(stored, self._scenario, result, finding)

    def _unaimed(self, sequence: FaultSequence) -> list[FaultSequence]:
        """Returns each fault of an aimed sequence, to be made at any time."""
        return [
            FaultSequence(
                (), (), FaultChoice(part.choice.fault, self._writer.role(part), part.choice.long)
            )
            for part in sequence.parts
            if sequence.moments and part.choice.victim != RUNNER
        ]

    def _faultless(self, best: Candidate) -> Iterator[Candidate]:
        if fault_count(best.steps):
            yield best._replace(steps=list(WATCH))

    def _plainer(self, best: Candidate) -> Iterator[Candidate]:
        """Yields the sequence with one fault that is not aimed, or without its first fault."""
        for sequence in self._how.sequences:
            if best.steps != self._steps(sequence):
                continue
            yield from (
                best._replace(steps=self._steps(alone)) for alone in self._unaimed(sequence)
            )
            # A moment may only have seemed to need its route, having come by itself meanwhile.
            if sequence.route:
                yield best._replace(steps=self._steps(sequence._replace(route=sequence.route[1:])))


def _measure(candidate: Candidate, runs: int) -> Question:
    return Question("measuring its hit rate", [candidate], Quorum(1, runs), measures=True)


def _repeated(candidate: Candidate, rate: Tally) -> Candidate:
    """Repeats the steps often enough to hit in 19 runs of 20."""
    odds = (rate.hits + 0.5) / (rate.runs + 1.5)
    times = min(max(runs_to_hit(odds), 2), _MOST_REPEATS)
    steps = candidate.steps
    if len(steps) == 1 and isinstance(steps[0], s.Repeat):
        return candidate._replace(
            steps=[replace(steps[0], times=Count.of(steps[0].times.high * 2))]
        )
    is_undone = any(isinstance(step, s.Undo) for step in steps)
    once = [*steps, s.Settle(), *([] if is_undone else undoing(steps))]
    return candidate._replace(steps=[s.Repeat(Count.of(times), once)])
