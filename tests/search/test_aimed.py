"""A fault that landed just after a rare line is tried with a wait on that line."""

from msgspec.structs import replace

from chaos.history.result import FaultResult, Finding
from chaos.search.aimed import aimed_faults
from chaos.search.shrink import Candidate
from chaos.search.shrunk import write_experiment
from chaos.search.trial import stand_in
from chaos.spec.dump import in_words
from chaos.spec.load import bare_scenario, load_scenario
from chaos.spec.steps import Kill
from chaos.store.logs import LogLine
from tests.fake.runs import scenario


def fault(kind, node, role, at, until):
    step = {kind: {"nodes": "any", "for": f"{until - at}s"}}
    return FaultResult(kind, [node], at, until, True, roles={node: role}, step=step, round=1)


def test_the_guess_is_the_steps_that_a_person_would_write():
    faults = [fault("kill", "c1", "leader", 50, 56), fault("pause", "c2", "follower", 52, 55)]
    result = replace(stand_in("soak", "", 1), faults=faults, seconds=100, ready_at=1)
    lines = [LogLine(tenth / 10, "w1", f"beat {tenth}") for tenth in range(1000)]
    lines.append(LogLine(51.9, "c2", "17:00:01 taking over in epoch 2"))
    finding = Finding("leak", "c2", "", 1, 60, "", "", since=53, round=1)
    first, *_ = guesses = list(aimed_faults(lambda: lines, scenario().target, result, finding))
    assert list(map(in_words, first)) == [
        "sleep: 2s",
        "kill: leader",
        "wait: {log: taking over in epoch, as: logger, nodes: controllers, timeout: 14s}",
        "pause: {nodes: logger, for: 3s}",
        "start",
    ]
    assert "beat" not in str(guesses)


def test_a_fault_that_a_later_step_undid_keeps_its_length():
    paused = replace(fault("pause", "w1", "workers", 3, 7), step={"pause": {"nodes": "w1"}})
    result = replace(stand_in("soak", "", 1), faults=[paused], seconds=10, ready_at=1)
    lines = [LogLine(2.8, "w1", "compacting the store")]
    finding = Finding("leak", "w1", "", 1, 8, "", "", since=7, round=1)
    (guess,) = aimed_faults(lambda: lines, scenario().target, result, finding)
    assert in_words(guess[-1]) == "pause: {nodes: logger, for: 4s}"


def test_a_reproducer_drops_the_waiver_of_its_own_finding(tmp_path):
    other_check = scenario(waivers=[{"check": "log", "match": "*", "reason": "x"}]).waivers
    waivers = scenario(
        waivers=[{"match": each, "reason": "x"} for each in ("leak*", "log*")]
    ).waivers
    waiving = bare_scenario("reference", "soak", {}).changed(waivers=waivers + other_check)
    candidate = Candidate([Kill(nodes="leader")], waiving.workload)
    write_experiment(waiving, "leak on a: b", candidate, tmp_path / "small.yaml")
    assert [each.match for each in load_scenario(tmp_path / "small.yaml").waivers] == ["log*", "*"]
