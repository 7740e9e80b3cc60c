"""Whether a hunt finds each real bug from its system's target alone."""

import itertools
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.real_bugs import trial
from benchmarks.real_bugs.manifest import Bug, System
from benchmarks.real_bugs.table import installed_bugs
from chaos.checks.judging.waivers import matches
from chaos.spec.bind import build
from chaos.spec.workload import Workload
from chaos.store.hunt import Cause, read_record

_RESULTS = Path("results", "rediscovery")
_SEEDS, _JOBS = (1, 2, 3), 2
_TUNABLE = {"rq", "saq"}
"""The hunt may be tuned on these systems, which have at most half of the bugs."""


class Rediscovery(NamedTuple):
    is_found: bool
    said: str


def measure(_: Path) -> Iterator[str]:
    """BUGS names some bugs, BUDGET is the seconds for each, and AT_ONCE run side by side."""
    chosen, budget = installed_bugs(), int(os.environ.get("BUDGET", "600"))
    found: dict[bool, list[bool]] = {True: [], False: []}

    def one(system: System, bug: Bug) -> Rediscovery:
        folder = _RESULTS.resolve() / bug.name
        shutil.rmtree(folder, ignore_errors=True)
        return rediscover(system, bug, folder, budget)

    with ThreadPoolExecutor(int(os.environ.get("AT_ONCE", "2"))) as pool:
        outcomes = pool.map(lambda pair: one(*pair), chosen)
        for (system, bug), (is_found, said) in zip(chosen, outcomes, strict=True):
            found[system.name in _TUNABLE].append(is_found)
            yield f"{bug.name:<18}{'found' if is_found else 'MISSED':<8}{said}"
    for is_tunable, title in (True, "open to tuning"), (False, "held out"):
        yield f"{title}: {sum(found[is_tunable])} of {len(found[is_tunable])}"
    yield f"the hunts are in {_RESULTS}"


def rediscover(system: System, bug: Bug, folder: Path, budget: int) -> Rediscovery:
    """The hunt is stopped once it has a promising file with the bug's symptom.

    That file may be of another bug. A new hunt then gets what is left of the budget.
    """
    used, tried, why = 0.0, list[object](), "no cause has its symptom"

    def is_news(cause: Cause) -> bool:
        return _is_promising(cause) and _shape(cause.steps) not in map(_shape, tried)

    for number in itertools.count(1):
        seconds, causes = _hunt(system, bug, folder / str(number), budget - used, is_news)
        for cause in (each for each in causes if each.steps not in tried):
            tried.append(cause.steps)
            if not (why := _flaw_of(Path(cause.file), system, bug, folder / str(number))):
                said = f"after {used + cause.found_at:.0f} s, {Path(cause.file).name}"
                return Rediscovery(True, said)
        if (used := used + seconds) > budget * 0.8:
            break
    return Rediscovery(False, why)


def _shape(steps: object) -> str:
    """The times in them differ a little from hunt to hunt."""
    return re.sub(r"[\d.]+m?s", "", repr(steps))


def _hunt(
    system: System, bug: Bug, folder: Path, budget: float, stops_at: Callable[[Cause], bool]
) -> tuple[float, list[Cause]]:
    """Of the bug's experiment it is given only the name of the target, and the params."""
    experiment = yaml.safe_load((system.folder / bug.experiment).read_text())
    words = ["hunt", str(system.folder / experiment["target"]), f"--duration={budget:.0f}"]
    words += [f"--set={name}={value}" for name, value in experiment.get("params", {}).items()]
    words += [f"--jobs={_JOBS}", "--seed=1", f"--output={folder / 'found'}"]
    command, env = trial.command(system, bug.buggy, folder, *words)
    folder.mkdir(parents=True)
    began = time.monotonic()
    with (
        (folder / "transcript.txt").open("w") as transcript,
        subprocess.Popen(command, env=env, stdout=transcript, stderr=subprocess.STDOUT) as hunt,
    ):
        while hunt.poll() is None:
            if any(map(stops_at, _with_symptom(bug, folder))):
                hunt.terminate()
                hunt.wait()
            with suppress(subprocess.TimeoutExpired):
                hunt.wait(1)
    if not any(folder.glob("*/hunt.html")):
        raise RuntimeError(f"the hunt ended with status {hunt.returncode}; see {transcript.name}")
    return time.monotonic() - began, _with_symptom(bug, folder)


def _is_promising(cause: Cause) -> bool:
    """Steps with no workload seldom change, so those need not have been confirmed."""
    return bool(cause.hits) or not build(Workload, cause.workload).rate


def _with_symptom(bug: Bug, folder: Path) -> list[Cause]:
    causes = [x for each in folder.glob("*/hunt.json") for x in read_record(each.parent).causes]
    shown = [x for x in causes if x.file and any(matches(bug.symptom, y) for y in x.signatures)]
    return sorted(shown, key=lambda each: -each.hits)


def _flaw_of(file: Path, system: System, bug: Bug, folder: Path) -> str:
    def run(release: str, seed: int) -> trial.Outcome:
        return trial.run(system, file, release, folder / release, seed)

    with ThreadPoolExecutor(_JOBS) as pool:
        shows = pool.submit(lambda: any(run(bug.buggy, seed).symptom(bug) for seed in _SEEDS))
        for fixed in pool.map(lambda seed: run(bug.fixed, seed), _SEEDS):
            if fixed.verdict != "pass":
                pool.shutdown(cancel_futures=True)
                return f"{file.name} on the fix: {fixed.verdict} {fixed.signatures or fixed.doubts}"
    return "" if shows.result() else f"{file.name} did not show it in {len(_SEEDS)} runs"
