"""Running schedchaos and Chaos Toolkit, and what each process itself used."""

import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
PEER = "chaostoolkit==1.21.4"
_PEER_HOME = HERE / ".peers"
# Its own use only: the nodes are children of a local run, and would count otherwise.
_METERED = """
import atexit, json, resource, sys
def report():
    used = resource.getrusage(resource.RUSAGE_SELF)
    peak = [line for line in open("/proc/self/status") if line.startswith("VmHWM")][0].split()[1]
    json.dump([used.ru_utime + used.ru_stime, int(peak) / 1000], open("used.json", "w"))
atexit.register(report)
from {module} import {function}
{function}()
"""


class Used(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    output: str


@cache
def peer_python() -> str:
    """Chaos Toolkit has an environment of its own, and needs Python 3.12 or later."""
    if not (_PEER_HOME / "bin/chaos").exists():
        python = os.environ.get("PEER_PYTHON", sys.executable)
        subprocess.run([python, "-m", "venv", "--clear", _PEER_HOME], check=True)
        if subprocess.run([_PEER_HOME / "bin/pip", "install", "--quiet", PEER]).returncode:
            sys.exit(f"cannot install {PEER}; set PEER_PYTHON to Python 3.12 or later")
    return str(_PEER_HOME / "bin/python")


def schedchaos(folder: Path, *arguments: str, statuses: tuple[int, ...] = (0,)) -> Used:
    script = _METERED.format(module="chaos.cli", function="main")
    return _metered(folder, [sys.executable, "-c", script, *arguments], statuses)


def chaos_toolkit(folder: Path, *arguments: str) -> Used:
    script = _METERED.format(module="chaostoolkit.cli", function="cli")
    options = ["--no-version-check", "--no-log-file", "--settings", "none.yaml"]
    return _metered(folder, [peer_python(), "-c", script, *options, *arguments], (0,))


def _metered(folder: Path, command: list[str], statuses: tuple[int, ...]) -> Used:
    began = time.perf_counter()
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if ended.returncode not in statuses:
        sys.exit(f"status {ended.returncode}:\n{ended.stdout[-3000:]}{ended.stderr[-3000:]}")
    cpu, megabytes = json.loads((folder / "used.json").read_text())
    return Used(seconds, cpu, megabytes, ended.stdout)


def write(folder: Path, name: str, document: Any) -> str:
    """JSON, which both programs read as YAML too."""
    (folder / name).write_text(json.dumps(document))
    return name


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[max(0, round(len(values) * share) - 1)]
