"""How soon a hunt and a soak find each defect, with the same time and the same two clusters."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from threading import Timer

from benchmarks.programs import schedchaos
from chaos.spec import bundled
from chaos.store.hunt import read_record

_RACES = ",".join(name for name in bundled.experiments() if name.startswith("race-"))
_DEFECTS = os.environ.get("DEFECTS", _RACES).split(",")
_SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "1,2,3").split(",")]
_BUDGET = int(os.environ.get("BUDGET", "900"))
_GIVE_UP = int(os.environ.get("GIVE_UP", _BUDGET))
"""A hunt that is planned for the whole budget is stopped after this long."""
_RESULTS = Path(os.environ.get("RESULTS", "results/finding")).resolve()
_JOBS = 2
_MISSED = (float(_BUDGET), "missed")


def hunts(folder: Path) -> Iterator[str]:
    """With EXPLAIN set, each goes on until its reproducer is measured, which is then tried."""
    times = []
    for seed in _SEEDS:
        for defect in _DEFECTS:
            results, explains = folder / f"{defect}-{seed}", bool(os.environ.get("EXPLAIN"))
            stops = (str(results / "found"),) if explains else ("found ",)
            _hunt_until(stops, results, defect, seed)
            causes = read_record(next(results.glob("*hunt*"))).causes
            times.append(causes[0].found_at if causes else _GIVE_UP)
            found = causes[0].signatures[0] if causes else "missed"
            yield f"{defect}, seed {seed}: {times[-1]:.0f} s, {found}"
            for file in results.glob("found/*.yaml") if explains else ():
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
        giving_up = Timer(_GIVE_UP + 10, hunt.terminate)
        giving_up.start()
        for line in hunt.stdout or ():
            transcript.write(line)
            if line.partition("s  ")[2].startswith(stops):
                hunt.terminate()
        giving_up.cancel()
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
            time, found = min(_soak(folder, defect, seed, "--fail-fast"), default=_MISSED)
            times.append(time)
            yield f"{defect}, seed {seed}: {time:.0f} s, {found}"
    yield f"median {median(times):.0f} s"


def soaks_of_all(folder: Path) -> Iterator[str]:
    """A soak is blind, so one with every defect on stands for one with each, in far less time."""
    shown = {defect: _signatures_of(folder, defect) for defect in _DEFECTS}
    times = []
    for seed in _SEEDS:
        findings = _soak(folder, ",".join(_DEFECTS), seed)
        for defect, signatures in shown.items():
            # A defect with no signature of its own is credited with another's: the soak gains.
            own = signatures.difference(*(shown[other] for other in shown if other != defect))
            time, found = min((x for x in findings if x[1] in (own or signatures)), default=_MISSED)
            times.append(time)
            yield f"{defect}, seed {seed}: {time:.0f} s, {found}"
        for time, found in findings:
            if not any(found in signatures for signatures in shown.values()):
                yield f"no known defect, seed {seed}: {time:.0f} s, {found}"
    yield f"median {median(times):.0f} s"


def _signatures_of(folder: Path, defect: str) -> set[str]:
    """Those of the bundled experiment that is named after it."""
    findings = _findings(folder, defect, "--runtime=local", f"--set=bugs={defect}")
    if not findings:
        sys.exit(f"the experiment {defect} did not show its defect")
    return {signature for _, signature in findings}


def _soak(folder: Path, defects: str, seed: int, *more: str) -> list[tuple[float, str]]:
    options = (*_options(defects, seed * _JOBS), f"--repeat={_JOBS}", *more)
    return [(min(at, _BUDGET), found) for at, found in _findings(folder, "nightly", *options)]


def _findings(folder: Path, experiment: str, *options: str) -> list[tuple[float, str]]:
    where = f"--results={_RESULTS}"
    used = schedchaos(folder, "run", experiment, *options, where, "--json", statuses=(0, 1, 3))
    results = map(json.loads, used.output.splitlines())
    return [(each["at"], each["signature"]) for result in results for each in result["findings"]]


def _options(defect: str, seed: int) -> list[str]:
    settings = {"runtime": "local", "duration": _BUDGET, "jobs": _JOBS, "seed": seed}
    return [*(f"--{key}={value}" for key, value in settings.items()), f"--set=bugs={defect}"]
