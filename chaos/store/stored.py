"""Reading a run's folder, on any machine and however the run ended."""

import heapq
import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec

from chaos.checks.judge import Judge
from chaos.history.events import Doubted, Event, Logged
from chaos.history.result import Result
from chaos.plan.planner import FORMAT
from chaos.plan.timeline import Plan
from chaos.spec.bind import build
from chaos.spec.experiment import Experiment
from chaos.spec.load import read_document
from chaos.spec.problems import BadInput, Problems
from chaos.spec.scenario import Scenario
from chaos.spec.target import Target
from chaos.store.history_file import read_history
from chaos.store.logs import LogLine, read_log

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
        """What the run itself concluded. One that never ended is judged from its history."""
        try:
            result = msgspec.json.decode((self.path / "result.json").read_bytes(), type=Result)
        except (OSError, msgspec.DecodeError):
            return self.judge()
        result.path = str(self.path)
        return result if result.seconds else self.judge()

    def events(self) -> Iterator[Event]:
        for name in _HISTORIES:
            if os.path.isfile(self.path / name):
                return read_history(self.path / name)
        return iter([Doubted("the history is missing")])

    def log_lines(self) -> Iterator[LogLine]:
        """Every node's lines, in the order of time."""
        logs = [read_log(self.path / "logs", node) for node in self.scenario.target.nodes]
        return heapq.merge(*logs, key=lambda line: line.t)

    def judge(self, scenario: Scenario | None = None) -> Result:
        """Judges the history afresh, by the run's own checks and waivers or by another's."""
        judge = Judge(scenario or self.scenario)
        for event in heapq.merge(self.events(), self._newly_forbidden(judge), key=lambda e: e.t):
            try:
                judge.feed(event)
            except (LookupError, ValueError) as error:
                judge.feed(Doubted(f"the history is damaged at {event.t:g}s: {error!r}", t=event.t))
                break
        result = judge.result()
        result.path = str(self.path)
        return result

    def _newly_forbidden(self, judge: Judge) -> Iterator[Event]:
        """The history holds only the lines that the run itself forbade."""
        known, wanted = forbidden(self.scenario), forbidden(judge.scenario)
        for line in self.log_lines() if set(wanted) - set(known) else ():
            if _any_match(wanted, line.text) and not _any_match(known, line.text):
                yield Logged(line.node, line.text, t=line.t)


def forbidden(scenario: Scenario) -> list[re.Pattern[str]]:
    settings = scenario.checks.settings("log")
    return [re.compile(pattern) for pattern in (settings.forbid if settings else ())]


def _any_match(patterns: list[re.Pattern[str]], text: str) -> bool:
    return any(pattern.search(text) for pattern in patterns)
