"""Putting `doctor`'s trials through ordinary runs, whose proofs say what works."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from chaos.authoring.trials import FaultTrial
from chaos.cluster.base import ClusterError
from chaos.cluster.choose import make_cluster
from chaos.cluster.needs import Needs
from chaos.faults.registry import needs_of
from chaos.plan.planner import make_plan
from chaos.run.interruption import Interruption, supervise
from chaos.run.run import Run
from chaos.run.steps import StepFailed, Stepper
from chaos.spec import bundled
from chaos.spec.load import bare_scenario
from chaos.spec.problems import BadInput

Outcomes = dict[str, str]
"""Each trial's subject maps to why it does not work, or to an empty string."""


class CannotStart(Exception):
    """The cluster did not come up."""


class TrialRuns:
    def __init__(self, runtime: str, caught: Interruption) -> None:
        self._runtime, self._caught = runtime, caught
        self._scenario = bare_scenario(str(bundled.ROOT / "compose" / "doctor"), "doctor", {})
        self._has_started = False

    def refusals(self, trials: list[FaultTrial]) -> dict[str, str]:
        """For each trial that the runtime will not attempt, this gives the reason."""
        cluster = make_cluster(self._runtime, self._scenario, Needs())
        try:
            return {
                trial.subject: why
                for trial in trials
                for need in self._needs([trial]).each
                if (why := cluster.refusal(need))
            }
        finally:
            cluster.down()

    def outcomes(self, trials: list[FaultTrial]) -> Outcomes:
        """Raises CannotStart if the runtime does not work even without a fault."""
        found: Outcomes = {}
        for _, sharing in groupby(trials, lambda each: each.speed):
            found.update(self._isolated(list(sharing)))
        return found

    def _isolated(self, trials: list[FaultTrial]) -> Iterator[tuple[str, str]]:
        """Trials share a cluster. If that cannot start, halving them finds the one to blame."""
        while trials:
            try:
                found = self._on_one_cluster(trials)
            except CannotStart as error:
                if not self._has_started:
                    self._on_one_cluster([])
                if half := len(trials) // 2:
                    yield from self._isolated(trials[:half])
                    yield from self._isolated(trials[half:])
                else:
                    yield trials[0].subject, str(error)
                return
            yield from found.items()
            trials = trials[len(found) :]

    def _needs(self, trials: list[FaultTrial]) -> Needs:
        return needs_of([step for each in trials for step in each.steps], self._scenario.target)

    def _on_one_cluster(self, trials: list[FaultTrial]) -> Outcomes:
        plan = make_plan(self._scenario, 0, trials[0].speed if trials else 1)
        with TemporaryDirectory() as results:
            try:
                run = Run(
                    self._scenario, plan, self._runtime, Path(results), needs=self._needs(trials)
                )
            except (BadInput, ClusterError) as error:
                raise CannotStart(error) from None
            try:
                return supervise(run, partial(self._play, run, trials), self._caught)
            finally:
                if self._caught.number:
                    raise KeyboardInterrupt

    def _play(self, run: Run, trials: list[FaultTrial]) -> Outcomes:
        """Play ends at a trial that fails, which may leave the cluster unfit for the rest."""
        found: Outcomes = {}
        try:
            with run.guarded():
                run.bring_up()
            if run.recorder.stopping.is_set():
                raise CannotStart(_trouble(run))
            self._has_started = True
            for trial in trials:
                with run.guarded(), suppress(StepFailed):
                    Stepper(run.stage).run(trial.steps)
                    run.stage.watchdog.check()
                found[trial.subject] = why = _trouble(run)
                if why:
                    break
        finally:
            run.finish()
        return found


def _trouble(run: Run) -> str:
    """Returns the first doubt so far, or the first fault that has no proof."""
    with run.recorder.locked():
        judge = run.recorder.judge
        said = [doubt.message for doubt in judge.doubts_since(0)]
        said += [f"{x.kind} had no effect" for x in judge.tally.faults.values() if not x.effective]
    return next(iter(said), "")
