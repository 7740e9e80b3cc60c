"""This module keeps the runs that one test makes, and turns their verdicts into its outcome."""

import io
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from chaos.history.result import PASS, VIOLATION, Result, worst
from chaos.pytest_plugin.transfer import pack
from chaos.report.console.summary import print_summary
from chaos.report.console.terminal import Terminal
from chaos.report.finish import report_on
from chaos.spec.problems import BadInput


class Runs:
    def __init__(self, config: pytest.Config) -> None:
        self.runtime: str = config.getoption("schedchaos_runtime")
        seeds: list[int] = config.getoption("schedchaos_seed")
        self.seed = seeds[0] if seeds else secrets.randbelow(1_000_000)
        self.ended: list[Result] = []
        self._shown: str = config.getoption("schedchaos_results")
        self._remote = bool(getattr(config, "workerinput", {}).get("schedchaos_remote"))
        self._is_error = False
        here = config.invocation_params.dir / self._shown
        self.results = Path(tempfile.mkdtemp(prefix="results-")) if self._remote else here

    @contextmanager
    def concluding(self) -> Iterator[None]:
        """Wraps the test's body, and afterwards fails the test unless its runs passed."""
        __tracebackhide__ = True
        yield
        self.conclude()

    def conclude(self) -> None:
        __tracebackhide__ = True
        told = self.told()
        if (status := worst([result.exit for result in self.ended])) != PASS:
            self._is_error = status != VIOLATION
            raise pytest.fail.Exception(told, pytrace=False) from None
        print(told)

    def told(self) -> str:
        text = io.StringIO()
        for result in self.ended:
            print_summary(Terminal(file=text), result, report_on(result)[0])
        return (
            text.getvalue()
            .replace(f"{self.results}{os.sep}", f"{Path(self._shown)}{os.sep}")
            .strip()
        )

    def amend(self, report: pytest.TestReport, call: pytest.CallInfo[None]) -> None:
        if call.when == "call" and report.failed and self._is_error:
            # pytest tells an error from a failure by the phase alone.
            report.when = "setup"
        if self._remote and call.when == "teardown":
            vars(report)["schedchaos_runs"] = pack(sorted(self.results.iterdir()))
            shutil.rmtree(self.results)

    def error(self, why: str) -> BaseException:
        self._is_error = True
        return pytest.fail.Exception(why, pytrace=False)


def settings(config: pytest.Config) -> dict[str, str]:
    pairs: list[str] = config.getoption("schedchaos_set")
    for pair in pairs:
        if "=" not in pair:
            raise BadInput.saying(f"--schedchaos-set {pair} is not KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)
