"""One `run` or `replay`: making its runs, and telling people and CI systems how they went."""

import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path

from chaos.cluster.choose import choose_runtime
from chaos.history.result import BAD_INPUT, INCONCLUSIVE, Result, worst
from chaos.plan.timeline import Plan
from chaos.report.annotations import annotations
from chaos.report.finish import report_on
from chaos.report.junit import junit_xml
from chaos.report.markdown import markdown_summary
from chaos.report.summary import headline, print_series, print_summary
from chaos.report.terminal import Terminal
from chaos.run.supervise import catching_signals, keep_time_well
from chaos.search.series import as_a_series, outcomes
from chaos.search.trial import Trial, stand_in
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.spec.text import one_line
from chaos.store.folder import result_json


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

    def __post_init__(self) -> None:
        self._stdout, self._errors = sys.stdout, Terminal(stderr=True)
        self._terminal = self._errors if self.as_json else Terminal()
        self._series: dict[object, list[Result]] = {}
        self._said: set[str] = set()
        for file in filter(None, (self.junit, self.markdown)):
            # Found out now, not after a night of runs.
            if problem := _write(file, b""):
                raise BadInput.saying(problem)

    def refuse(self, name: str, error: BadInput) -> None:
        self._say_once(str(error))
        self._series.setdefault(name, []).append(stand_in(name, str(error), BAD_INPUT))

    def run(self, runs: Iterable[tuple[Scenario, Plan]], sought: Iterable[str] = ()) -> int:
        keep_time_well()
        terminal, sought = self._terminal, list(sought)
        # An adapter may print, and stdout may be for JSON alone.
        with catching_signals() as caught, redirect_stdout(sys.stderr), self._as_text_on_github():
            for trial, outcome in outcomes(self._trials(runs), self.jobs, caught, terminal):
                if isinstance(outcome, BadInput):
                    self.refuse(trial.scenario.experiment.name, outcome)
                else:
                    self._finished(trial, outcome)
            for series in self._series.values():
                if (len(series) > 1 or sought) and series[0].exit != BAD_INPUT:
                    print_series(terminal, series, sought)
            results = {file: as_a_series(series) for file, series in self._series.items()}
            if len(results) > 1:
                terminal.say()
                for series in results.values():
                    terminal.say(*headline(max(series, key=lambda result: bool(result.exit))))
        everything = [result for series in results.values() for result in series]
        if caught.number:
            # Between two runs, it would otherwise leave a CI report that is all green.
            why = f"the runs were interrupted by {caught.name}"
            everything.append(stand_in("schedchaos", why, INCONCLUSIVE))
        self._tell_ci(results, everything)
        return 128 + caught.number if caught.number else worst([each.exit for each in everything])

    def _trials(self, runs: Iterable[tuple[Scenario, Plan]]) -> Iterator[Trial]:
        runtimes: dict[Path, str] = {}
        for scenario, plan in runs:
            for warning in scenario.warnings:
                self._say_once(str(warning))
            if scenario.target_file not in runtimes:
                runtimes[scenario.target_file], why = choose_runtime(scenario, self.runtime)
                self._say_once(why)
            runtime, name = runtimes[scenario.target_file], one_line(scenario.experiment.name)
            self._terminal.say(
                *["\n"] * bool(self._series and self.jobs == 1),
                (name, "bold"),
                (f"  seed {plan.seed}, on {scenario.target.name} ({runtime})", "dim"),
            )
            yield Trial(scenario, plan, runtime, self.results, self.keep, self.fail_fast)

    def _finished(self, trial: Trial, result: Result) -> None:
        self._series.setdefault(trial.scenario.experiment_file, []).append(result)
        stories, problem = report_on(result)
        self._say_once(problem)
        print_summary(self._terminal, result, stories)
        if self.as_json:
            with suppress(OSError):
                print(result_json(result).decode(), file=self._stdout, flush=True)

    def _say_once(self, text: str) -> None:
        if text and text not in self._said:
            self._said.add(text)
            self._errors.say(text)

    @contextmanager
    def _as_text_on_github(self) -> Iterator[None]:
        """Its runner obeys commands in our output, which holds the target's text."""
        token = secrets.token_hex(16) if _on_github() else ""
        if token:
            self._terminal.say(f"::stop-commands::{token}")
        try:
            yield
        finally:
            if token:
                self._terminal.say(f"::{token}::")

    def _tell_ci(self, by_file: dict[object, list[Result]], results: list[Result]) -> None:
        if self.junit:
            self._report_to(self.junit, junit_xml(results))
        if self.markdown:
            self._report_to(self.markdown, markdown_summary(results).encode())
        if not _on_github():
            return
        for file, series in by_file.items():
            for result in series:
                for line in annotations(result, file if isinstance(file, Path) else None):
                    self._terminal.say(line)
        if page := os.environ.get("GITHUB_STEP_SUMMARY"):
            self._report_to(Path(page), markdown_summary(results).encode(), "ab")

    def _report_to(self, file: Path, content: bytes, mode: str = "wb") -> None:
        """The verdict stands, whether or not its report can be written."""
        if problem := _write(file, content, mode):
            self._say_once(f"warning: {problem}")


def _on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _write(file: Path, content: bytes, mode: str = "wb") -> str:
    """Returns what went wrong, if anything did."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open(mode) as opened:
            opened.write(content)
    except OSError as error:
        return f"cannot write {file}: {error.strerror}"
    return ""
