"""This module writes a run's folder."""

import fcntl
import itertools
import json
import os
import re
import stat
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from chaos.history.result import Result
from chaos.plan.timeline import Plan
from chaos.spec import bundled
from chaos.spec.dump import to_data, to_yaml
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.store.history_file import HistoryWriter
from chaos.store.logs import NodeLog


class RunFolder:
    def __init__(self, results: Path, scenario: Scenario, plan: Plan) -> None:
        self.date = datetime.now(UTC)
        name = folder_name(self.date, scenario.title, plan.seed)
        try:
            self.path = new_folder(results / name)
            # The lock is held until `release`, so that pruning can tell that this run is live.
            self._lock = os.open(self.path, os.O_RDONLY)
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(self._lock, fcntl.LOCK_EX)
            (self.path / "logs").mkdir()
            self.describe(scenario, plan)
            self.history = HistoryWriter(self.path / "history.jsonl.gz")
            self.logs = {node: NodeLog(self.path / "logs", node) for node in scenario.target.nodes}
        except OSError as error:
            raise BadInput.saying(f"cannot store results in {results}: {error.strerror}") from None

    def describe(self, scenario: Scenario, plan: Plan) -> None:
        portable = scenario.changed(target=target_reference(scenario)).experiment
        write_whole(self.path / "experiment.yaml", to_yaml(portable).encode())
        write_whole(self.path / "target.yaml", to_yaml(scenario.target).encode())
        self.write_plan(plan)

    def write_plan(self, plan: Plan) -> None:
        write_whole(self.path / "plan.json", json.dumps(to_data(plan)).encode())

    def add_service_log(self, service: str, text: str) -> None:
        (folder := self.path / "logs" / "services").mkdir(exist_ok=True)
        with (folder / f"{service}.log").open("a", encoding="utf-8") as file:
            file.write(text)

    def write_result(self, result: Result) -> None:
        result.path = str(self.path)
        write_whole(self.path / "result.json", msgspec.json.format(result_json(result)) + b"\n")

    def release(self) -> None:
        os.close(self._lock)

    def close(self) -> None:
        self.release()
        self.history.close()
        for log in self.logs.values():
            log.close()


def folder_name(date: datetime, name: str, seed: int) -> str:
    plain = re.sub(r"[^\w.-]+", "-", name)[:60].rstrip("-")
    return f"{date:%Y%m%dT%H%M%SZ}-{plain}-{seed}"


def result_json(result: Result) -> bytes:
    return msgspec.json.encode(result)


def target_reference(scenario: Scenario) -> str:
    """Returns a name or path by which an experiment in any folder finds the scenario's target."""
    names = {path.resolve(): name for name, path in bundled.targets().items()}
    return names.get(scenario.target_file, str(scenario.target_file))


def write_whole(path: Path, content: bytes) -> None:
    """Writes a file so that a reader finds the old content or the new. A link stays a link."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(path.stat().st_mode):
            # A device or a pipe must not be replaced by a file.
            path.write_bytes(content)
            return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def new_folder(wanted: Path) -> Path:
    wanted.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        path = wanted if number == 1 else wanted.with_name(f"{wanted.name}.{number}")
        try:
            path.mkdir()
        except FileExistsError:
            continue
        break
    return path
