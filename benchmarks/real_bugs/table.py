"""Each bug on its buggy release and on its fix: a row for each, and the totals."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.real_bugs import manifest, releases, servers, trial
from benchmarks.real_bugs.manifest import Bug, Group, System
from benchmarks.real_bugs.trial import Outcome

_RESULTS = Path("results", "real-bugs")
_TITLES: dict[Group, str] = {"first": "of the first eight", "fresh": "fresh"}


class Row(NamedTuple):
    bug: Bug
    buggy: Outcome
    fixed: Outcome

    @property
    def caught(self) -> bool:
        return bool(self.buggy.symptom(self.bug)) and self.fixed.verdict == "pass"

    def __str__(self) -> str:
        bug = self.bug
        return (
            f"{bug.name:<18}{'caught' if self.caught else 'MISSED':<8}"
            f"{bug.buggy} {_told(self.buggy, bug)}; {bug.fixed} {_told(self.fixed, bug)}"
        )


def measure(_: Path) -> Iterator[str]:
    """BUGS names some bugs, systems or groups, and AT_ONCE is how many run side by side."""
    chosen, rows = installed_bugs(), []
    with ThreadPoolExecutor(int(os.environ.get("AT_ONCE", "2"))) as pool:
        for row in pool.map(lambda pair: try_both(pair[0], pair[1], _RESULTS.resolve()), chosen):
            rows.append(row)
            yield str(row)
    yield from totals(rows)
    yield f"the runs are in {_RESULTS}"


def try_both(system: System, bug: Bug, results: Path) -> Row:
    buggy, fixed = (
        trial.run(system, system.folder / bug.experiment, release, results / bug.name / release)
        for release in (bug.buggy, bug.fixed)
    )
    return Row(bug, buggy, fixed)


def totals(rows: list[Row]) -> Iterator[str]:
    for group, title in _TITLES.items():
        if own := [row for row in rows if row.bug.group == group]:
            at_first = sum(row.bug.first_sight == "caught" for row in own)
            yield (
                f"{len(own)} {title}: {sum(row.caught for row in own)} caught"
                + (f", {at_first} at first sight" if group == "fresh" else "")
            )


def installed_bugs() -> list[tuple[System, Bug]]:
    """Those that BUGS names. Installing during a run would overload the machine."""
    try:
        chosen = manifest.bugs(*os.environ.get("BUGS", "").replace(",", " ").split())
        for system, bug in chosen:
            servers.environment(system.manifest.servers)
            releases.install(system, bug.buggy)
            releases.install(system, bug.fixed)
    except (LookupError, servers.Unavailable) as error:
        sys.exit(str(error))
    return chosen


def _told(outcome: Outcome, bug: Bug) -> str:
    symptom = outcome.symptom(bug)
    reasons = [symptom] if symptom else outcome.signatures or outcome.doubts
    detail = ", ".join(" ".join(reason.split())[:200] for reason in reasons)
    return f"{outcome.verdict} ({detail})" if detail else outcome.verdict
