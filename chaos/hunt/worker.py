"""This is the process of a cluster that plays a hunt's rounds."""

from collections.abc import Iterator
from functools import partial

from chaos.cluster.base import ClusterError
from chaos.faults.registry import needs_of
from chaos.hunt.rounds import Round, Starting, play_rounds
from chaos.run.interruption import supervise
from chaos.run.run import Run
from chaos.run.slow_start import SlowStart
from chaos.search.child import Parent, serve
from chaos.search.trial import Trial, without_verdict
from chaos.spec.problems import BadInput


def work(parent: Parent) -> None:
    trial: Trial | None = parent.receive()
    if trial is None:
        return
    scenario = trial.scenario
    needs = needs_of([*scenario.experiment.every_step(), *trial.announced], scenario.target)
    try:
        run = Run(
            scenario, trial.plan, trial.runtime, trial.results, needs=needs, steps_unknown=True
        )
    except (ClusterError, BadInput) as error:
        parent.send(without_verdict(trial, f"the {trial.runtime} runtime cannot work: {error}"))
        return
    recorder, start = run.recorder, SlowStart(run)

    def orders() -> Iterator[Round]:
        while order := parent.receive(recorder.stopping.is_set):
            yield order
        if parent.caught.number:
            recorder.abort("the run was interrupted")

    def look() -> None:
        while not recorder.news.empty():
            recorder.news.get()
        if news := start.news():
            parent.send(Starting(news))

    parent.send(
        supervise(run, partial(play_rounds, run, orders(), parent.send), parent.caught, look)
    )


if __name__ == "__main__":
    serve(work)
