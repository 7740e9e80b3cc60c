"""Whether a hunt finds each real bug from its system's target alone."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.real_bugs import trial
from benchmarks.real_bugs.manifest import Bug, System
from benchmarks.real_bugs.table import installed_bugs
from chaos.checks.judging.waivers import matches
from chaos.store.hunt import read_record

_RESULTS = Path("results", "rediscovery")
_SEEDS = (1, 2, 3)
_TUNABLE = {"rq", "saq"}
"""The hunt may be tuned on these systems, which have at most half of the bugs."""


def measure(_: Path) -> Iterator[str]:
    """BUGS names some bugs, systems or groups, and BUDGET is the seconds of each hunt."""
    found: dict[bool, list[bool]] = {True: [], False: []}
    for system, bug in installed_bugs():
        folder = _RESULTS.resolve() / bug.name
        shutil.rmtree(folder, ignore_errors=True)
        is_found, said = rediscover(system, bug, folder, os.environ.get("BUDGET", "600"))
        found[system.name in _TUNABLE].append(is_found)
        yield f"{bug.name:<18}{'found' if is_found else 'MISSED':<8}{said}"
    for is_tunable, title in (True, "open to tuning"), (False, "held out"):
        yield f"{title}: {sum(found[is_tunable])} of {len(found[is_tunable])}"
    yield f"the hunts are in {_RESULTS}"


def rediscover(system: System, bug: Bug, folder: Path, budget: str) -> tuple[bool, str]:
    options = f"--duration={budget}", "--jobs=2", "--seed=1", f"--output={folder / 'found'}"
    ended = trial.schedchaos(system, bug.buggy, folder, "hunt", str(system.target), *options)
    hunts = [each.parent for each in folder.glob("*/hunt.json")]
    if not hunts:
        return False, f"the hunt ended with status {ended.returncode}: {ended.stderr[-300:]}"
    (folder / "transcript.txt").write_text(ended.stdout)
    causes = read_record(hunts[0]).causes
    why = f"no cause has its symptom, of {len(causes)}"
    for cause in causes:
        if cause.file and any(matches(bug.symptom, each) for each in cause.signatures):
            if not (flaw := _flaw_of(Path(cause.file), system, bug, folder)):
                return True, f"after {cause.found_at:.0f} s, {Path(cause.file).name}"
            why = flaw
    return False, why


def _flaw_of(file: Path, system: System, bug: Bug, folder: Path) -> str:
    def runs(release: str) -> Iterator[trial.Outcome]:
        return (trial.run(system, file, release, folder / release, seed) for seed in _SEEDS)

    if not any(each.symptom(bug) for each in runs(bug.buggy)):
        return f"{file.name} did not show it in {len(_SEEDS)} runs"
    other = next((each for each in runs(bug.fixed) if each.verdict != "pass"), None)
    return f"{file.name} on the fix: {other.verdict} {other.signatures}" if other else ""
