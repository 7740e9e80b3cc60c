"""This module writes the experiment that a shrink hands over."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from chaos.checks.judging.waivers import is_about, matches
from chaos.history.result import Finding, Result
from chaos.search.aimed import aimed_faults
from chaos.search.reproduction import Candidate, Quorum, Shown
from chaos.search.shrink import StartingPoint
from chaos.search.suspects import single_faults, whole_rounds
from chaos.spec.bind import build
from chaos.spec.checks import Checks
from chaos.spec.dump import to_data, to_yaml
from chaos.spec.experiment import Experiment
from chaos.spec.load import load_scenario
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.spec.text import one_line
from chaos.spec.workload import Workload, WorkloadChanges
from chaos.store.folder import target_reference, write_whole
from chaos.store.stored import StoredRun


def pick_finding(result: Result, glob: str | None) -> Finding:
    findings = sorted(result.findings, key=lambda finding: finding.waived)
    if not findings:
        raise BadInput.saying(f"{result.path} has no finding to shrink")
    chosen = [x for x in findings if glob in (None, x.check) or matches(glob or "", x.signature)]
    if shrinkable := [finding for finding in chosen if finding.check != "assert"]:
        return shrinkable[0]
    if chosen:
        said = (
            "an assert cannot be shrunk: without the steps before it, it would fail on any system"
        )
        raise BadInput.saying(said)
    known = "".join(f"\n  {finding.signature}" for finding in findings)
    raise BadInput.saying(f"no signature matches '{glob}'; the run has:{known}")


def starting_points(
    stored: StoredRun, scenario: Scenario, result: Result, finding: Finding
) -> Iterator[StartingPoint]:
    own = scenario.experiment.steps
    if finding.round is None:
        yield StartingPoint("reproducing the run", [own], Quorum(1, 12, 1))
        return
    aimed = aimed_faults(stored.log_lines, scenario.target, result, finding)
    yield StartingPoint("aiming each fault at the line before it", aimed, Quorum(2, 3, 0.3))
    if stored.plan.probing and finding.round <= len(stored.plan.rounds):
        planned = stored.plan.rounds[finding.round - 1]
        yield StartingPoint("trying the round as planned", [[planned]], Quorum(1, 3, 0.4))
    yield StartingPoint(
        "trying each fault alone", single_faults(result, finding), Quorum(1, 3, 0.5)
    )
    for steps in whole_rounds(result, finding):
        yield StartingPoint(
            "trying whole rounds", [steps, own + steps] if own else [steps], Quorum(1, 4, 1)
        )


def write_experiment(
    scenario: Scenario, signature: str, candidate: Candidate, path: Path, remark: str = ""
) -> None:
    """The experiment fails while the finding is there, even if the experiment waived that."""
    original, target = scenario.experiment, target_reference(scenario)
    experiment = Experiment(
        version=original.version,
        description=one_line(f"Shrunk from {original.name}. Shows {signature}", 500),
        target=os.path.relpath(target, path.resolve().parent) if os.path.isabs(target) else target,
        params=original.params,
        workload=_changes(scenario.target.workload, candidate.workload),
        steps=candidate.steps,
        linger=original.linger,
        delivery=original.delivery,
        checks=_keeping_double_run(scenario),
        waivers=[each for each in scenario.own_waivers if not is_about(each, signature)],
    )
    comment = "".join(f"# {one_line(line, 500)}\n" for line in remark.splitlines())
    write_whole(path, (comment + to_yaml(experiment)).encode())


def as_handed_over(
    scenario: Scenario, signature: str, file: Path, candidate: Candidate
) -> Scenario:
    """Goes through a real file, so that what is tried is what the user gets. Raises BadInput."""
    write_experiment(scenario, signature, candidate, file)
    return load_scenario(file)


def shown_by(result: Result, signatures: Collection[str]) -> Shown:
    if any(finding.signature in signatures for finding in result.findings):
        return "hit"
    return "unclear" if result.verdict == "inconclusive" else "miss"


def _keeping_double_run(scenario: Scenario) -> Checks:
    """A reproducer has no `expect`, which may be all that named the check."""
    checks = scenario.experiment.checks
    is_lost = scenario.names_double_run and "double-run" not in scenario.checks
    return checks.overlaid(Checks({"double-run": True})) if is_lost else checks


def _changes(default: Workload, wanted: Workload) -> WorkloadChanges | None:
    keys = ("rate", "runtime", "ops", "kinds") if wanted.rate else ("rate", "runtime")
    changed = [key for key in keys if getattr(default, key) != getattr(wanted, key)]
    return (
        build(WorkloadChanges, {key: to_data(getattr(wanted, key)) for key in changed})
        if changed
        else None
    )
