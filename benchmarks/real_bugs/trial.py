"""Runs an experiment on one release of a system."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchmarks.real_bugs import releases, servers
from benchmarks.real_bugs.manifest import Bug, System
from chaos.checks.judging.waivers import matches
from chaos.history.result import Result


class Outcome(NamedTuple):
    verdict: str
    """The run's, or `error` if it gave none."""
    signatures: list[str]
    doubts: list[str]
    path: str = ""

    def symptom(self, bug: Bug) -> str | None:
        """The signature that shows this bug, if the run failed with one."""
        shown = (each for each in self.signatures if matches(bug.symptom, each))
        return next(shown, None) if self.verdict == "fail" else None


def command(
    system: System, release: str, results: Path, *words: str
) -> tuple[list[str], dict[str, str]]:
    """The arguments and the environment with which schedchaos works on this release."""
    params = releases.install(system, release)
    argv = [sys.executable, "-m", "chaos", *words, "--runtime=local", f"--results={results}"]
    argv += [f"--set={name}={value}" for name, value in params.items()]
    return argv, servers.environment(system.manifest.servers)


def run(system: System, experiment: Path, release: str, results: Path, seed: int = 1) -> Outcome:
    argv, env = command(
        system, release, results, "run", str(experiment), f"--seed={seed}", "--json"
    )
    ended = subprocess.run(argv, env=env, capture_output=True, text=True)
    try:
        result = msgspec.json.decode(ended.stdout, type=Result)
    except msgspec.DecodeError:
        return Outcome("error", [], [f"status {ended.returncode}: {ended.stderr[-500:]}"])
    signatures = list(dict.fromkeys(finding.signature for finding in result.violations))
    return Outcome(result.verdict, signatures, result.doubts, result.path)
