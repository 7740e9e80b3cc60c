"""The fixed soak on one copy of the reference target, and what came of it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal, NamedTuple

import yaml

from benchmarks.mutations import Mutation
from benchmarks.programs import HERE, write

TARGET = HERE.parent / "targets" / "reference"
PACKAGE = TARGET / "minisched"
SOAK = HERE / "mutant-soak.yaml"
TIME_LIMIT = 150
_START_TIMEOUT = "5s"

Fate = Literal["dead", "caught", "doubted", "survived"]
_FATES: dict[int, Fate] = {0: "survived", 1: "caught", 3: "doubted"}


class Outcome(NamedTuple):
    fate: Fate
    reasons: list[str]
    seconds: float

    def __str__(self) -> str:
        reasons = "; ".join(" ".join(reason.split())[:200] for reason in self.reasons)
        return f"{self.fate} in {self.seconds:.0f} s{': ' if reasons else ''}{reasons}"


def run_soak(mutation: Mutation | None, results: Path) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="mutant-") as name:
        folder = Path(name)
        _copy_target(folder, mutation)
        command = [sys.executable, "-m", "chaos", "run", _copy_soak(folder), "--seed=1"]
        command += ["--runtime=local", "--fail-fast", "--json", f"--results={results}"]
        # So a run that is killed leaves its files in `folder`, where `clean` finds its processes.
        env = os.environ | {"TMPDIR": name}
        try:
            ended = subprocess.run(
                command, cwd=folder, env=env, capture_output=True, text=True, timeout=TIME_LIMIT
            )
        except subprocess.TimeoutExpired:
            subprocess.run([sys.executable, "-m", "chaos", "clean"], env=env, capture_output=True)
            return Outcome("doubted", ["no verdict within the time limit"], TIME_LIMIT)
    return classify(ended)


def classify(ended: subprocess.CompletedProcess[str]) -> Outcome:
    # A crash of the harness exits with 1 too, and must not count as a catch.
    if ended.returncode not in _FATES or not ended.stdout.startswith("{"):
        reason = f"no result, status {ended.returncode}: {ended.stderr[-170:]}"
        return Outcome("doubted", [reason], 0)
    result = json.loads(ended.stdout)
    fate = "dead" if result.get("ready_at") is None else _FATES[ended.returncode]
    signatures = sorted({finding["signature"] for finding in result["findings"]})
    return Outcome(fate, signatures or result["doubts"], result["seconds"])


def _copy_target(folder: Path, mutation: Mutation | None) -> None:
    package = folder / PACKAGE.name
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
    if mutation:
        file = package / mutation.file
        file.write_text(mutation.apply(file.read_text()))
    target = yaml.safe_load((TARGET / "target.yaml").read_text())
    del target["compose"]
    write(folder, "target.yaml", target | {"start_timeout": _START_TIMEOUT})


def _copy_soak(folder: Path) -> str:
    return write(folder, SOAK.name, yaml.safe_load(SOAK.read_text()) | {"target": "target.yaml"})
