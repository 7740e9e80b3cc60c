"""Tries a shrink's candidates on real clusters, side by side and within a budget."""

import itertools
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from chaos.history.result import Result
from chaos.plan.planner import make_plan
from chaos.run.interruption import Interruption
from chaos.search.pool import Outcome, Pool
from chaos.search.shrink import Candidate, Quorum
from chaos.search.trial import Trial
from chaos.spec.load import load_scenario
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.spec.text import plural

_TEARDOWN = 5.0


class Measured(NamedTuple):
    hits: list[Result]
    runs: int
    unclear: int
    """The inconclusive runs among those that missed."""


class Bench:
    def __init__(
        self,
        write: Callable[[Candidate, Path], None],
        signatures: Iterable[str],
        runtime: str,
        scratch: Path,
        pool: Pool,
        budget: float,
        caught: Interruption,
        say: Callable[[str], None],
    ) -> None:
        self._write, self._signatures, self._runtime = write, tuple(signatures), runtime
        self._scratch, self._pool, self._caught, self._say = scratch, pool, caught, say
        self._began, self._budget = time.monotonic(), budget
        self._seeds = itertools.count(secrets.randbelow(1_000_000))
        self._rejected: set[tuple[str, Quorum]] = set()
        self._file = scratch / "reproducer.yaml"
        self.trials = self.clear_misses = 0
        self.unfinished: list[str] = []
        """The purposes that had candidates left when their time was up."""
        self.strays: dict[str, tuple[Scenario, Result]] = {}
        """For each other signature that showed, a run that stays in the scratch folder."""

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def _over(self, share: float) -> bool:
        return bool(self._caught.number) or self.elapsed > self._budget * share - _TEARDOWN

    def first(
        self, purpose: str, candidates: Iterable[Candidate], quorum: Quorum
    ) -> Candidate | None:
        if not (loaded := self._load(candidates, quorum)):
            return None
        if not self._over(quorum.deadline):
            self._say(f"{purpose}: {plural(len(loaded), 'candidate')}")
        hits, misses = Counter[str](), Counter[str]()
        turns = [*loaded] * quorum.tries
        texts = {id(scenario): text for text, (_, scenario) in loaded.items()}
        try:
            while not self._over(quorum.deadline):
                turns = [text for text in turns if (text, quorum) not in self._rejected]
                while turns and self._pool.has_room:
                    self._start(loaded[turns.pop(0)][1])
                if all((text, quorum) in self._rejected for text in loaded) or not self._pool:
                    return None
                if done := self._pool.collect(0.1):
                    text = texts[id(done[0].scenario)]
                    is_hit = self._is_hit(self._result(*done))
                    (hits if is_hit else misses)[text] += 1
                    if hits[text] >= quorum.hits:
                        return loaded[text][0]
                    if hits[text] and not misses[text]:  # The likeliest is settled first.
                        turns.sort(key=lambda each: each != text)
                    if misses[text] > quorum.tries - quorum.hits:
                        self._rejected.add((text, quorum))
            self.unfinished.append(purpose)
            return None
        finally:
            self._pool.stop()

    def measure(self, candidate: Candidate, runs: int = 12, *, whole: bool = False) -> Measured:
        """On fresh seeds. `whole` runs go on past the finding, and stay in the scratch folder."""
        started: list[Trial] = []
        ended: dict[int, Result] = {}
        self._write(candidate, self._file)
        scenario = load_scenario(self._file)
        try:
            while len(ended) < runs and not self._over(1):
                while len(started) < runs and self._pool.has_room:
                    started.append(self._start(scenario, whole=whole))
                if done := self._pool.collect(0.1):
                    ended[id(done[0])] = self._result(*done, keep=whole)
        finally:
            self._pool.stop()
        # A hit ends a run early, so counting past one that was cut off would flatter the rate.
        results = [ended[id(t)] for t in itertools.takewhile(lambda t: id(t) in ended, started)]
        hits = list(filter(self._is_hit, results))
        unclear = sum(each.verdict == "inconclusive" and each not in hits for each in results)
        return Measured(hits, len(results), unclear)

    def _load(
        self, candidates: Iterable[Candidate], quorum: Quorum
    ) -> dict[str, tuple[Candidate, Scenario]]:
        """Through a real file, so that what is tested is what will be handed over."""
        loaded, file = {}, self._file
        for candidate in itertools.islice(candidates, 60):
            self._write(candidate, file)
            if ((text := file.read_text()), quorum) not in self._rejected:
                try:
                    loaded[text] = (candidate, load_scenario(file))
                except BadInput:
                    continue  # Such as a `start` whose `kill` has been dropped.
        return loaded

    def _start(self, scenario: Scenario, *, whole: bool = False) -> Trial:
        plan, seeking = make_plan(scenario, next(self._seeds)), () if whole else self._signatures
        self._pool.start(
            trial := Trial(scenario, plan, self._runtime, self._scratch, seeking=seeking)
        )
        self.trials += 1
        return trial

    def _result(self, trial: Trial, outcome: Outcome, *, keep: bool = False) -> Result:
        if isinstance(outcome, BadInput):
            raise outcome
        self.clear_misses += outcome.verdict != "inconclusive" and not self._is_hit(outcome)
        for finding in outcome.violations:
            if finding.signature not in (*self._signatures, *self.strays):
                self.strays[finding.signature], keep = (trial.scenario, outcome), True
        if outcome.path and not keep:
            shutil.rmtree(outcome.path, ignore_errors=True)
        return outcome

    def _is_hit(self, result: Result) -> bool:
        return any(finding.signature in self._signatures for finding in result.findings)
