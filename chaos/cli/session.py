"""A session makes the runs of one `run` or `replay`, and tells people and CI how they went."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from chaos.checks.judging.verdict import as_a_series, only_missed
from chaos.cli.outlets import Outlets
from chaos.cluster.choose import choose_runtime
from chaos.history.result import BAD_INPUT, INCONCLUSIVE, Result, worst
from chaos.plan.timeline import Plan
from chaos.report.console.summary import headline, print_comparison, print_series, print_summary
from chaos.report.finish import report_on
from chaos.report.pages.comparison_page import write_comparison
from chaos.report.wording.comparison import compare
from chaos.run.interruption import catching_signals, keep_time_well
from chaos.search.series import decisive, outcomes
from chaos.search.trial import Trial, stand_in
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.spec.text import one_line


@dataclass
class Session:
    runtime: str
    jobs: int
    fail_fast: bool
    results: Path
    junit: Path | None
    markdown: Path | None
    as_json: bool
    keep: bool
    shard: tuple[int, int] = (1, 1)

    def __post_init__(self) -> None:
        self._outlets = Outlets(self.junit, self.markdown, as_json=self.as_json, shard=self.shard)
        self._terminal = self._outlets.terminal
        self._begun: dict[tuple[Path | None, str], None] = {}
        self._series: dict[tuple[Path | None, str], list[Result]] = {}
        """Results are kept by the experiment's file, if it could be run, and its title."""

    def refuse(self, name: str, error: BadInput) -> None:
        self._outlets.warn(str(error))
        self._series.setdefault((None, name), []).append(stand_in(name, str(error), BAD_INPUT))

    def has_only_missed(self, scenario: Scenario) -> bool:
        """Tells whether the experiment's runs so far have only missed the expected finding."""
        earlier = self._series.get((scenario.experiment_file, scenario.title), [])
        return (None, scenario.title) not in self._series and all(map(only_missed, earlier))

    def run(self, runs: Iterable[tuple[Scenario, Plan]], sought: Iterable[str] = ()) -> int:
        keep_time_well()
        terminal, sought = self._terminal, list(sought)
        # An adapter may print, and stdout may be for JSON alone.
        with (
            catching_signals() as caught,
            redirect_stdout(sys.stderr),
            self._outlets.as_text_on_github(),
        ):
            for trial, outcome in outcomes(self._trials(runs), self.jobs, caught, terminal):
                if isinstance(outcome, BadInput):
                    self.refuse(trial.scenario.title, outcome)
                else:
                    self._finished(trial, outcome)
            for series in self._series.values():
                if (len(series) > 1 or sought) and series[0].exit != BAD_INPUT:
                    print_series(terminal, series, sought)
            results = {file: as_a_series(series) for file, series in self._series.items()}
            if len(results) > 1:
                terminal.say()
                for series in results.values():
                    terminal.say(*headline(decisive(series)))
            self._compare()
        everything = [(file, result) for (file, _), series in results.items() for result in series]
        if caught.number:
            # Between two runs, it would otherwise leave a CI report that is all green.
            why = f"the runs were interrupted by {caught.name}"
            everything.append((None, stand_in("schedchaos", why, INCONCLUSIVE)))
        self._outlets.tell_ci(everything)
        return 128 + caught.number if caught.number else worst([x.exit for _, x in everything])

    def _compare(self) -> None:
        # Side by side, runs end in any order.
        results = [each for key in self._begun for each in self._series.get(key, ())]
        if comparison := compare(results):
            print_comparison(self._terminal, comparison)
            try:
                page = write_comparison(self.results, comparison)
            except OSError as error:
                self._outlets.warn(f"warning: the table could not be stored: {error.strerror}")
            else:
                self._terminal.say("\n", ("table  ", "dim"), one_line(str(page), 1000))

    def _trials(self, runs: Iterable[tuple[Scenario, Plan]]) -> Iterator[Trial]:
        runtimes: dict[Path, str] = {}
        for scenario, plan in runs:
            self._begun[scenario.experiment_file, scenario.title] = None
            for warning in scenario.warnings:
                self._outlets.warn(str(warning))
            if scenario.target_file not in runtimes:
                runtimes[scenario.target_file], why = choose_runtime(scenario, self.runtime)
                self._outlets.warn(why)
            runtime, name = runtimes[scenario.target_file], one_line(scenario.title)
            self._terminal.say(
                *["\n"] * bool(self._series and self.jobs == 1),
                (name, "bold"),
                (f"  seed {plan.seed}, on {scenario.target.name} ({runtime})", "dim"),
            )
            yield Trial(scenario, plan, runtime, self.results, self.keep, self.fail_fast)

    def _finished(self, trial: Trial, result: Result) -> None:
        scenario = trial.scenario
        self._series.setdefault((scenario.experiment_file, scenario.title), []).append(result)
        stories, problem = report_on(result)
        self._outlets.warn(problem)
        print_summary(self._terminal, result, stories)
        self._outlets.print_json(result)
