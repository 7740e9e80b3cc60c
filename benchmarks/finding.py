"""How soon a hunt and a soak find each defect, with the same time and the same two clusters."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.programs import schedchaos
from chaos.spec import bundled
from chaos.store.hunt import read_record

_RACES = ",".join(name for name in bundled.experiments() if name.startswith("race-"))
_DEFECTS = os.environ.get("DEFECTS", _RACES).split(",")
_SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "1,2,3").split(",")]
_BUDGET = int(os.environ.get("BUDGET", "1200"))
_RESULTS = Path(os.environ.get("RESULTS", "results/finding")).resolve()
_JOBS = 2


def hunts(folder: Path) -> Iterator[str]:
    """With EXPLAIN set, each goes on to its reproducer, which is then tried."""
    times = []
    for seed in _SEEDS:
        for defect in _DEFECTS:
            results, explains = folder / f"{defect}-{seed}", bool(os.environ.get("EXPLAIN"))
            stops = ("wrote ", "no reproducer") if explains else ("found ",)
            _hunt_until(stops, results, defect, seed)
            causes = read_record(next(results.glob("*hunt*"))).causes
            times.append(causes[0].found_at if causes else _BUDGET)
            found = causes[0].signatures[0] if causes else "missed"
            yield f"{defect}, seed {seed}: {times[-1]:.0f} s, {found}"
            for file in results.glob("found/*.yaml"):
                yield f"  {_tried(folder, file)}"
    yield f"median {median(times):.0f} s"


def _hunt_until(stops: tuple[str, ...], results: Path, defect: str, seed: int) -> None:
    command = [sys.executable, "-m", "chaos", "hunt", "reference", *_options(defect, seed)]
    command += [f"--results={results}", f"--output={results / 'found'}"]
    _RESULTS.mkdir(parents=True, exist_ok=True)
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as hunt,
        (_RESULTS / f"hunt-{defect}-{seed}.txt").open("w", buffering=1) as transcript,
    ):
        for line in hunt.stdout or ():
            transcript.write(line)
            if line.partition("s  ")[2].startswith(stops):
                hunt.terminate()
        transcript.writelines(file.read_text() for file in results.glob("found/*.yaml"))


def _tried(folder: Path, file: Path) -> str:
    def statuses(*more: str) -> list[int]:
        options = ("--runtime=local", f"--jobs={_JOBS}", "--json", *more)
        used = schedchaos(folder, "run", str(file), *options, statuses=(0, 1, 3))
        return [json.loads(line)["exit"] for line in used.output.splitlines()]

    on, off = statuses("--repeat=3"), statuses("--set=bugs=")
    return f"its reproducer fails {on.count(1)} of 3 runs, and with the defect off exits {off[0]}"


def soaks(folder: Path) -> Iterator[str]:
    """A soak that misses counts as its whole budget."""
    times = []
    for seed in _SEEDS:
        for defect in _DEFECTS:
            options = (*_options(defect, seed * _JOBS), f"--repeat={_JOBS}", "--fail-fast")
            used = schedchaos(folder, "run", "nightly", *options, "--json", statuses=(0, 1, 3))
            findings = [
                x for line in used.output.splitlines() for x in json.loads(line)["findings"]
            ]
            first = min(findings, key=lambda each: each["at"], default=None)
            times.append(min(first["at"], _BUDGET) if first else _BUDGET)
            found = first["signature"] if first else "missed"
            yield f"{defect}, seed {seed}: {times[-1]:.0f} s, {found}"
    yield f"median {median(times):.0f} s"


def _options(defect: str, seed: int) -> list[str]:
    settings = {"runtime": "local", "duration": _BUDGET, "jobs": _JOBS, "seed": seed}
    return [*(f"--{key}={value}" for key, value in settings.items()), f"--set=bugs={defect}"]
