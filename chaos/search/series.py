"""This module makes many runs, shows each, and adds them up to one exit status."""

from collections.abc import Iterator

from chaos.checks.judging.verdict import only_missed
from chaos.history.result import VIOLATION, Result
from chaos.report.console.terminal import Terminal
from chaos.run.interruption import Interruption
from chaos.search.clusters import Clusters, Outcome
from chaos.search.trial import Trial, run_trial
from chaos.spec.problems import BadInput


def outcomes(
    trials: Iterator[Trial], jobs: int, caught: Interruption, terminal: Terminal | None
) -> Iterator[tuple[Trial, Outcome]]:
    """Stops early after a signal, and after a violation if the trials say to fail fast."""
    if jobs > 1:
        yield from _side_by_side(trials, jobs, caught)
        return
    for trial in trials:
        outcome: Outcome
        try:
            outcome = run_trial(trial, caught, terminal)
        except BadInput as error:
            outcome = error
        yield trial, outcome
        if caught.number or _ends_series(trial, outcome):
            return


def _side_by_side(
    trials: Iterator[Trial], jobs: int, caught: Interruption
) -> Iterator[tuple[Trial, Outcome]]:
    clusters, is_over = Clusters(), False
    try:
        while not (caught.number or is_over):
            while len(clusters.workers) < jobs and (trial := next(trials, None)):
                clusters.start(trial)
            if not clusters.workers:
                break
            for worker, outcome in clusters.events(0.1):
                yield worker.trial, outcome
                is_over |= _ends_series(worker.trial, outcome)
    finally:
        stopped = clusters.stop()
    yield from ((worker.trial, outcome) for worker, outcome in stopped)


def _ends_series(trial: Trial, outcome: Outcome) -> bool:
    """A miss of an expected finding ends nothing, since another run may make up for it."""
    if not (trial.fail_fast and isinstance(outcome, Result)):
        return False
    return outcome.exit == VIOLATION and not only_missed(outcome)


def decisive(series: list[Result]) -> Result:
    """Returns the run that stands for a series: one that failed it, or else one that hit."""
    return max(series, key=lambda result: (bool(result.exit), not result.missing))
