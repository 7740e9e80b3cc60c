import pytest

from chaos.history.result import FaultResult
from chaos.plan.planner import make_plan
from chaos.report.ci.annotations import annotations
from chaos.report.ci.source_lines import SourceLines
from chaos.spec import bundled
from chaos.spec.dump import to_data
from chaos.spec.load import load_scenario
from chaos.spec.steps import Fault
from tests.report import stored_runs as runs

TWINS = """\
version: 1
target: reference
steps:
  - kill: {nodes: leader, for: 1s..2s}
  - repeat:
      times: 2
      steps:
        - kill:
            nodes: leader
            for: 1s..2s
  - do: restart-services
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    return tmp_path / "experiment-source.yaml"


def heads(result, file):
    return [line.partition(",title=")[0] for line in annotations(result, file)]


def planned_faults(file, round_number=None):
    steps = make_plan(load_scenario(file), 7).every_step()
    return [
        (step, FaultResult(step.KIND, [], 0, step=to_data(step), round=round_number))
        for step in steps
        if isinstance(step, Fault)
    ]


@pytest.mark.parametrize(
    ("make", "extra", "expected"),
    [
        (runs.passing, "", []),
        (runs.failing, "", [("error", 7)]),
        (runs.inconclusive, "", [("error", 5)]),
        (runs.failing, "expect: {fail: [stuck-running]}\n", [("notice", 7)]),
        (runs.passing, "expect: {fail: [stuck-running]}\n", [("error", 8)]),
        (runs.passing, "waivers: [{match: x, reason: y}]\n", [("warning", 8)]),
    ],
)
def test_each_outcome_is_pinned_to_its_line(file, make, extra, expected):
    _, result = make(file.parent, experiment=runs.EXPERIMENT + extra)
    assert heads(result, file) == [f"::{level} file={file.name},line={n}" for level, n in expected]


def test_with_no_fault_before_it_a_finding_is_at_the_steps(file):
    _, result = runs.failing(file.parent)
    result.faults = []
    assert heads(result, file) == [f"::error file={file.name},line=5"]


def test_a_missing_or_foreign_file_loses_only_the_place(file):
    _, result = runs.failing(file.parent)
    file.unlink()
    assert heads(result, file) == [f"::error file={file.name},line=1"]
    for other in (None, bundled.experiments()["smoke"]):
        assert annotations(result, other)[0].startswith("::error title=requeue%3A stuck-running::")


def test_steps_that_read_the_same_are_told_apart(file):
    file.write_text(TWINS)
    lines = SourceLines(file, 7)
    assert [lines.of_fault(fault) for _, fault in planned_faults(file)] == [4, 8, 8, 11]


def test_a_soaks_fault_is_found_among_its_kind(file):
    file.write_text(
        "version: 1\ntarget: reference\nsoak:\n  duration: 10m\n  faults:\n"
        "    - {partition: {nodes: any, for: 1s..6s}, weight: 2}\n"
        "    - {partition: {nodes: any, mode: reset, for: 1s..6s}}\n"
        "    - {kill: {nodes: leader, for: 1s}}\n"
        "    - {kill: {nodes: any, for: 1s}}\n"
        "    - {do: restart-services}\n"
    )
    lines = SourceLines(file, 7)
    found = {(lines.of_fault(fault), step.where.line) for step, fault in planned_faults(file, 1)}
    assert found == {(line, line) for line in range(6, 11)}


def test_hostile_text_cannot_start_another_command(file):
    commands = annotations(runs.hostile(file.parent)[1], file)
    assert len(commands) == 2
    for command in commands:
        assert command.isprintable()
        _, head, message = command.split("::", 2)
        assert [part.partition("=")[0] for part in head.split(",")] == [
            "error file",
            "line",
            "title",
        ]
        assert "::error::forged %250A" in message
