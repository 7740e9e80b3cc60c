"""A trial is one run to be made, in this process or another."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from chaos.cluster.base import ClusterError
from chaos.history.result import INCONCLUSIVE, Doubt, Result
from chaos.plan.timeline import Plan
from chaos.report.console.live import LiveView
from chaos.report.console.terminal import Terminal
from chaos.run.interruption import Interruption, supervise
from chaos.run.run import Run
from chaos.run.slow_start import SlowStart
from chaos.spec.scenario import Scenario
from chaos.spec.steps import Step


class Trial(NamedTuple):
    scenario: Scenario
    plan: Plan
    runtime: str
    results: Path
    keep: bool = False
    fail_fast: bool = False
    seeking: tuple[str, ...] = ()
    """The run stops at these signatures."""
    announced: tuple[Step, ...] = ()
    """The cluster is also prepared for these steps, which rounds may bring."""


def run_trial(trial: Trial, caught: Interruption, terminal: Terminal | None = None) -> Result:
    try:
        run = Run(trial.scenario, trial.plan, trial.runtime, trial.results, keep=trial.keep)
    except ClusterError as error:
        return without_verdict(trial, f"the {trial.runtime} runtime cannot work: {error}")
    recorder = run.recorder
    recorder.stop_at = lambda finding: (
        finding.signature in trial.seeking or (trial.fail_fast and recorder.judge.has_violation())
    )
    with ExitStack() as stack:
        view = stack.enter_context(LiveView(terminal, trial.plan)) if terminal else None
        result = supervise(run, run.execute, caught, _shower(run, view))
    if run.kept:
        (terminal or Terminal(stderr=True)).say(run.kept)
    return result


def _shower(run: Run, view: LiveView | None) -> Callable[[], None]:
    recorder, start = run.recorder, SlowStart(run)

    def show() -> None:
        while not recorder.news.empty():
            news = recorder.news.get()
            if view:
                view.tell(news)
        if view:
            if line := start.news():
                view.progress(recorder.now(), line)
            with recorder.locked() as state:
                status = view.status(state, recorder.now())
            view.draw(status)

    return show


def without_verdict(trial: Trial, why: str) -> Result:
    result = stand_in(trial.scenario.experiment.name, why, INCONCLUSIVE)
    result.variant, result.params = trial.scenario.variant, trial.scenario.params
    return replace(
        result,
        target=trial.scenario.target.name,
        runtime=trial.runtime,
        seed=trial.plan.seed,
        speed=trial.plan.speed,
    )


def stand_in(name: str, why: str, status: int) -> Result:
    """Returns a result for what could not be run, so that a CI report shows it."""
    return Result(
        experiment=name,
        target="",
        runtime="",
        seed=0,
        verdict="inconclusive",
        expected=False,
        exit=status,
        seconds=0,
        doubts=[why],
        doubt_details=[Doubt("internal", why)],
    )
