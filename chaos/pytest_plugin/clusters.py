"""This module starts and ends the clusters that a test drives from Python."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from chaos.cluster.base import ClusterError
from chaos.cluster.choose import choose_runtime
from chaos.pytest_plugin.runs import Runs, settings
from chaos.run.driver import Cluster, Driver, Inconclusive
from chaos.spec.bind import build
from chaos.spec.experiment import Experiment
from chaos.spec.load import VERSION, find_target, with_target
from chaos.spec.problems import BadInput
from chaos.spec.steps import Fault
from chaos.spec.text import one_line

_KEYS = ("params", "workload", "delivery", "checks", "waivers", "expect")


class FixtureClusters(Runs):
    def __init__(self, test: pytest.Item) -> None:
        super().__init__(test.config)
        self._test = test
        self._drivers: list[Driver] = []
        self._handlers: dict[signal.Signals, Any] = {}

    def __enter__(self) -> "FixtureClusters":
        # These signals would end pytest with no teardown, and leave the cluster behind.
        for number in (signal.SIGTERM, signal.SIGHUP):
            in_main = threading.current_thread() is threading.main_thread()
            if in_main and signal.getsignal(number) is signal.SIG_DFL:
                self._handlers[number] = signal.signal(number, signal.default_int_handler)
        return self

    def __exit__(self, *_: object) -> None:
        for driver in self._drivers:
            driver.run.recorder.abort("the test was interrupted")
        self._end_all()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def start(
        self, target: str | os.PathLike[str], *, faults: list[Any] | None = None, **keys: Any
    ) -> Cluster:
        __tracebackhide__ = True
        if unknown := sorted(keys.keys() - _KEYS):
            raise TypeError(f"chaos_cluster takes faults, {', '.join(_KEYS)}; not {unknown[0]}")
        if isinstance(keys.get("waivers"), str):
            raise TypeError("chaos_cluster takes waivers as a list, not as a path")
        test, name = self._test, os.fspath(target)
        experiment = build(
            Experiment, {"version": VERSION, "name": test.name, "target": name} | keys
        )
        scenario = with_target(
            experiment, find_target(name, test.path.parent), settings(test.config)
        )
        announced = build(list[Fault], faults or [])
        runtime, _ = choose_runtime(scenario, self.runtime)
        driver = Driver(scenario, announced, runtime, self.seed, self.results)
        self._drivers.append(driver)
        return driver.begin()

    @contextmanager
    def concluding(self) -> Iterator[None]:
        __tracebackhide__ = True
        try:
            yield
        except Inconclusive as error:
            if len(self._drivers) > 1:  # The error has cut the other clusters' steps short.
                self._doubt_all(error)
            self._end_all()
            self.conclude()
            raise self.error(self.told()) from None
        except (BadInput, ClusterError) as error:
            self._doubt_all(error)
            raise self.error(str(error)) from None
        except (Exception, pytest.fail.Exception) as error:
            self._end_after(error)
            raise
        # For a unittest case, pytest keeps what the body raised and lets nothing through.
        if caught := getattr(self._test, "_excinfo", None):
            self._end_after(caught[0].value)
        else:
            self._end_all()
            self.conclude()

    def _end_after(self, error: BaseException) -> None:
        """Ends the runs after the test's own failure, and prints results that may explain it."""
        self._doubt_all(error)
        self._end_all()
        print(self.told())

    def amend(self, report: pytest.TestReport, call: pytest.CallInfo[None]) -> None:
        if report.failed and call.excinfo:  # A subtest fails while the clusters are still up.
            self._doubt_all(call.excinfo.value)
        super().amend(report, call)

    def _doubt_all(self, error: BaseException) -> None:
        said = one_line(f"the test raised {type(error).__name__}: {error}".rstrip(": "))
        for driver in self._drivers:
            driver.doubt(said)

    def _end_all(self) -> None:
        while self._drivers:
            self.ended.append(self._drivers.pop().end())
