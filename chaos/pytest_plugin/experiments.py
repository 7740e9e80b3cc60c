"""This module collects an experiment's file as a test."""

import signal
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import pytest

from chaos.pytest_plugin import OUTCOMES
from chaos.spec.experiment import Experiment
from chaos.spec.load import holds_results, is_experiment, load_scenario, read_experiment
from chaos.spec.problems import BadInput, Problems
from chaos.spec.source import read_yaml
from chaos.spec.units import Duration
from chaos.spec.variants import Varied, parse_varied, scenarios_of, variants_of

_PYTESTS_OWN = ("skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings")


def collect(path: Path, parent: pytest.Collector, *, opted_in: bool) -> pytest.Collector | None:
    if holds_results(path.parent) or not is_experiment(path):
        return None
    try:
        # A file that is only named on the command line may be some other plugin's.
        ours = opted_in or all(map(read_yaml(path, Problems()).has, ("version", "target")))
    except BadInput:
        ours = False
    return ExperimentFile.from_parent(parent, path=path) if ours else None


class ExperimentFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        problems = Problems()
        try:
            experiment = read_experiment(self.path, problems)
            problems.raise_errors()
            variants = variants_of(experiment, _varied(self.config))
        except BadInput as error:
            raise self.CollectError(str(error)) from None
        seeds = list(dict.fromkeys(self.config.getoption("schedchaos_seed")))
        for seed, variant in product(seeds if len(seeds) > 1 else [None], variants):
            case = "-".join(filter(None, [variant, "" if seed is None else str(seed)]))
            name = f"{experiment.name}[{case}]" if case else experiment.name
            yield ExperimentTest.from_parent(
                self, name=name, experiment=experiment, seed=seed, variant=variant
            )


def _varied(config: pytest.Config) -> Varied:
    try:
        return parse_varied(config.getoption("schedchaos_vary"))
    except ValueError as error:
        raise BadInput.saying(f"--schedchaos-vary: {error}") from None


class ExperimentTest(pytest.Item):
    def __init__(
        self, *, experiment: Experiment, seed: int | None, variant: str, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self._seed, self._variant = seed, variant
        for tag in experiment.tags:
            if tag not in _PYTESTS_OWN and tag[:1].isalnum() and not {*tag} & {*":("}:
                self.config.addinivalue_line("markers", f"{tag}: a tag of experiments")
                self.add_marker(tag)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def setup(self) -> None:
        from chaos.pytest_plugin.runs import Runs

        self.stash[OUTCOMES] = Runs(self.config)

    def runtest(self) -> None:
        from chaos.cluster.choose import choose_runtime
        from chaos.plan.planner import make_plan
        from chaos.pytest_plugin.runs import settings
        from chaos.run.interruption import catching_signals
        from chaos.search.trial import Trial, run_trial

        runs = self.stash[OUTCOMES]
        try:
            scenario = load_scenario(self.path, settings(self.config), self._duration())
            scenarios = scenarios_of(scenario, _varied(self.config), settings(self.config))
            scenario = next(each for each in scenarios if each.variant == self._variant)
            plan = make_plan(scenario, runs.seed if self._seed is None else self._seed)
            runtime, why = choose_runtime(scenario, runs.runtime)
            print(*scenario.warnings, why, sep="\n")
            with catching_signals() as caught:
                runs.ended.append(run_trial(Trial(scenario, plan, runtime, runs.results), caught))
        except BadInput as error:
            raise runs.error(str(error)) from None
        if caught.number == signal.SIGINT:
            raise KeyboardInterrupt
        if caught.number:
            pytest.exit(f"interrupted by {caught.name}", 128 + caught.number)

    def _duration(self) -> Duration | None:
        text = self.config.getoption("schedchaos_duration")
        try:
            return Duration.parse(text) if text else None
        except ValueError as error:
            raise BadInput.saying(f"--schedchaos-duration: {error}") from None
