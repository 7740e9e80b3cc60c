"""The bench makes a shrink's attempts on real clusters, side by side and within a budget."""

import itertools
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from chaos.plan.planner import make_plan
from chaos.run.interruption import Interruption
from chaos.search.clusters import Clusters, ClusterWorker, Outcome
from chaos.search.reproduction import Attempt, Question, Reproduction, Shown
from chaos.search.shrunk import shown_by
from chaos.search.trial import Trial
from chaos.spec.problems import BadInput

_TEARDOWN = 5.0


class Bench:
    def __init__(
        self, signature: str, runtime: str, scratch: Path, jobs: int, budget: float, speed: int = 1
    ) -> None:
        self._speed = speed
        self._signature, self._runtime, self._scratch = signature, runtime, scratch
        self._jobs, self._budget, self._clusters = jobs, budget, Clusters()
        self._began = self._clusters.clock.now()
        self._seeds = itertools.count(secrets.randbelow(1_000_000))
        self._attempts: dict[ClusterWorker, Attempt] = {}
        """The attempts are in the order in which they began."""
        self._ended: dict[ClusterWorker, Shown | None] = {}
        self.unfinished: list[str] = []
        """These purposes had candidates left when their time was up."""

    @property
    def elapsed(self) -> float:
        return self._clusters.clock.now() - self._began

    def is_past(self, share: float) -> bool:
        return self.elapsed > self._budget * share - _TEARDOWN

    def run(
        self, reproduction: Reproduction, caught: Interruption, say: Callable[[str], None]
    ) -> None:
        """A question's deadline stops no run. Only the end of the whole budget does."""
        announced: Question | None = None
        try:
            while (question := reproduction.question) and not caught.number:
                if not self.is_past(question.quorum.deadline):
                    if question is not announced:
                        say((announced := question).purpose)
                    self._start_attempts(reproduction)
                elif self.is_past(1) or not self._attempts:
                    self.unfinished += [] if question.measures else [question.purpose]
                    reproduction.skip()
                    continue
                for worker, outcome in self._clusters.events(0.1):
                    self._ended[worker] = self._shown(worker, outcome)
                self._hand_in(reproduction)
        finally:
            self._clusters.stop()

    def _start_attempts(self, reproduction: Reproduction) -> None:
        while len(self._clusters.workers) < self._jobs and (attempt := reproduction.upcoming()):
            speed = 1 if attempt.question.in_true_time else self._speed
            plan = make_plan(attempt.scenario, next(self._seeds), speed)
            seeking = (self._signature,)
            trial = Trial(attempt.scenario, plan, self._runtime, self._scratch, seeking=seeking)
            reproduction.begin(attempt)
            self._attempts[self._clusters.start(trial)] = attempt

    def _shown(self, worker: ClusterWorker, outcome: Outcome) -> Shown | None:
        if isinstance(outcome, BadInput):
            raise outcome
        if outcome.path:
            shutil.rmtree(outcome.path, ignore_errors=True)
        return None if worker.was_stopped else shown_by(outcome, [self._signature])

    def _hand_in(self, reproduction: Reproduction) -> None:
        for worker, attempt in list(self._attempts.items()):
            if worker in self._ended:
                reproduction.note(self._attempts.pop(worker), self._ended.pop(worker))
            elif attempt.question.measures:
                # A hit ends a run early, so to count past one that goes on would flatter the rate.
                break
        for worker, attempt in self._attempts.items():
            if not (reproduction.is_needed(attempt) or worker.was_stopped):
                worker.stop()
