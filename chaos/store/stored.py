"""This module reads a run's folder, on any machine and however the run ended."""

import heapq
import json
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec

from chaos.checks.judging.judge import Judge
from chaos.history.events import Began, Doubted, Event, Logged
from chaos.history.result import Result
from chaos.plan.planner import FORMAT
from chaos.plan.timeline import Plan
from chaos.spec.bind import build
from chaos.spec.experiment import Experiment
from chaos.spec.load import read_document
from chaos.spec.patterns import PatternTooSlow
from chaos.spec.problems import BadInput, Problems
from chaos.spec.scenario import Scenario
from chaos.spec.target import Target
from chaos.store.forbidden import Forbidden, excerpt
from chaos.store.history_file import read_history
from chaos.store.logs import LogLine, is_whole, read_log
from chaos.store.upgrade import drop_unawaited, upgraded_history, upgraded_result, upgraded_scenario

_HISTORIES = ("history.jsonl.gz", "history.jsonl")


def is_run(path: Path) -> bool:
    def has(name: str) -> bool:
        return os.path.isfile(path / name)

    # A user's own folder may hold a target and a printed plan, and must never be pruned.
    return has("plan.json") and has("target.yaml") and any(map(has, (*_HISTORIES, "result.json")))


def runs_under(folder: Path) -> list[Path]:
    found = []
    for parent, folders, _ in os.walk(folder):
        if is_run(Path(parent)):
            found.append(Path(parent))
            folders.clear()
    return sorted(found, key=lambda path: path.name)


class StoredRun:
    def __init__(self, path: Path) -> None:
        self.path = path.parent if os.path.isfile(path) else path
        if not is_run(self.path):
            inside = runs_under(path) if os.path.isdir(path) else []
            hint = f"; the newest run in it is {inside[-1]}" if inside else ""
            raise BadInput.saying(f"{path} is not the folder of a stored run{hint}")

    @cached_property
    def scenario(self) -> Scenario:
        problems = Problems()
        experiment = read_document(Experiment, self.path / "experiment.yaml", problems)
        target = read_document(Target, self.path / "target.yaml", problems)
        problems.raise_errors()
        assert experiment
        assert target
        return Scenario(experiment, target, self.path / "target.yaml")

    @cached_property
    def plan(self) -> Plan:
        file = self.path / "plan.json"
        try:
            data = json.loads(file.read_bytes())
            if data["format"] > FORMAT:
                raise BadInput.saying(f"{file} has format {data['format']}; upgrade schedchaos")
        except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
            raise BadInput.saying(f"cannot read {file}: {error}") from None
        return build(Plan, data)

    def result(self) -> Result:
        """Returns what the run concluded. A run that never ended is judged from its history."""
        result = self._stored_result()
        if result is None or not result.seconds:
            return self.judge()
        result.path = str(self.path)
        return result

    def events(self) -> Iterator[Event]:
        if self._is_of_format_1:
            return upgraded_history(self._stored_events(), self.scenario, self._stored_result())
        return self._stored_events()

    def _stored_events(self) -> Iterator[Event]:
        for name in _HISTORIES:
            if os.path.isfile(self.path / name):
                return read_history(self.path / name)
        return iter([Doubted("the history is missing", "internal")])

    @cached_property
    def _is_of_format_1(self) -> bool:
        began = next(self._stored_events(), None)
        return isinstance(began, Began) and began.format == 1

    def log_lines(self) -> Iterator[LogLine]:
        """Yields every node's log lines, in the order of time."""
        logs = [read_log(self.path / "logs", node) for node in self.scenario.target.nodes]
        return heapq.merge(*logs, key=lambda line: line.t)

    def judge(self, scenario: Scenario | None = None) -> Result:
        """Judges the history afresh, by the checks and waivers of `scenario` or of the run."""
        scenario = scenario or self.scenario
        judge = Judge(upgraded_scenario(scenario) if self._is_of_format_1 else scenario)
        for event in heapq.merge(self.events(), self._newly_forbidden(judge), key=lambda e: e.t):
            try:
                judge.feed(event)
            except (LookupError, ValueError) as error:
                said = f"the history is damaged at {event.t:g}s: {error!r}"
                judge.feed(Doubted(said, "internal", t=event.t))
                break
        result = judge.result()
        if self._is_of_format_1:
            drop_unawaited(result, scenario, self._stored_result())
        result.path = str(self.path)
        return result

    def _stored_result(self) -> Result | None:
        try:
            result = msgspec.json.decode((self.path / "result.json").read_bytes(), type=Result)
        except (OSError, msgspec.DecodeError):
            return None
        return upgraded_result(result, self._stored_events())

    def _newly_forbidden(self, judge: Judge) -> Iterator[Event]:
        """Searches the logs for new `forbid` patterns, whose lines the history does not hold."""
        known, new = Forbidden(self.scenario).patterns, Forbidden(judge.scenario)
        new.patterns = [pattern for pattern in new.patterns if pattern not in known]
        if not new.patterns:
            return
        for node in self.scenario.target.nodes:
            if not is_whole(self.path / "logs", node):
                yield Doubted(f"`forbid` cannot see all of the log of {node}", "unread", node)
        for line in self.log_lines():
            try:
                for text, start, patterns in new.find([line.text]):
                    yield Logged(line.node, excerpt(text, start), patterns, t=line.t)
            except PatternTooSlow as error:
                yield Doubted(f"`forbid` was given up: {error}", "unread", line.node, t=line.t)
