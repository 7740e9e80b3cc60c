"""Whole runs with workflows, services and periodic jobs."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from chaos.cluster.base import ServiceExit
from chaos.history import events as e
from tests.fake.runs import KINDS, SOAK, WORKLOAD, now_and_then, run
from tests.fake.workflows import WorkflowScheduler
from tests.run.test_properties import failing_reads, quick, seeds
from tests.run.test_whole_runs import events, stored

FAILOVER = [{"sleep": 7}, {"kill": {"nodes": "c1", "for": 2}}, {"sleep": 20}]
MIX = {"rate": "1/s", "kinds": dict.fromkeys(["plain", *KINDS["kinds"]], 1)}


def alone(folder, steps, **how):
    return run(folder, steps, target=KINDS, workload={"rate": "0/s"}, **how)


def one_job(folder, submit, defects=(), **how):
    steps = [{"submit": {"nodes": "c1", "runtime": 2} | submit}, *FAILOVER]
    return alone(folder, steps, defects=defects, **how)


DEFECTS = {
    "strands": ({"kind": "diamond"}, "order", "a job is free to run, and does not"),
    "starts-early": (
        {"kind": "diamond"},
        "order",
        "a job starts before one that it depends on has finished",
    ),
    "starts-regardless": (
        {"kind": "diamond", "fail": True},
        "order",
        "a job starts though one that it depends on fails",
    ),
    "ticks-twice": ({"kind": "periodic"}, "schedule", "a tick fires twice"),
    "skips-ticks": ({"kind": "periodic"}, "schedule", "a tick never fires"),
    "ticks-stop": ({"kind": "periodic"}, "schedule", "a periodic job stops firing"),
    "ticks-overlap": (
        {"kind": "exclusive", "runtime": 5},
        "schedule",
        "ticks overlap, though that is forbidden",
    ),
    "failover-fails": (
        {"kind": "service"},
        "continuity",
        "a service ends, and is not started again",
    ),
    "failover-forgets": (
        {"kind": "array", "runtime": 12},
        "lost-job",
        "an acknowledged job is gone",
    ),
}


@pytest.mark.parametrize("defect", DEFECTS)
def test_defect_is_caught_and_its_absence_is_clean(tmp_path, defect):
    submit, check, reason = DEFECTS[defect]
    correct, broken = one_job(tmp_path, submit), one_job(tmp_path, submit, [defect])
    assert (correct.verdict, correct.doubts) == ("pass", [])
    found = [each.signature for each in broken.findings if each.node in ("c1", "c2")]
    assert found == [f"{check} on controllers: {reason}"]
    assert stored(broken).judge() == broken


@pytest.mark.parametrize("defect", ["strands", "starts-early", "ticks-stop", "skips-ticks"])
@settings(quick, max_examples=4)
@given(fails=failing_reads(), seed=seeds)
def test_defect_never_passes_whatever_reads_fail(defect, fails, seed):
    with tempfile.TemporaryDirectory() as folder:
        result = one_job(Path(folder), DEFECTS[defect][0], [defect], fails=fails, seed=seed)
    assert result.verdict != "pass"


@settings(quick, max_examples=8)
@example(share=0.05, seed=73010)  # Only its worker shows a tick, until that has finished.
@given(share=st.sampled_from([0, 0.02, 0.05]), seed=seeds)
def test_correct_cluster_is_never_blamed(share, seed):
    with tempfile.TemporaryDirectory() as folder:
        how = {"soak": SOAK, "workload": WORKLOAD | MIX, "fails": now_and_then(share, seed)}
        result = run(Path(folder), target=KINDS, seed=seed, **how)
    assert result.findings == []
    assert [each for each in result.doubt_details if each.kind != "fault"] == []


def test_children_are_counted_and_a_settle_waits_for_the_last(tmp_path):
    result = alone(tmp_path, [{"submit": {"kind": "diamond", "runtime": 6}}])
    probes = sum(each.probe for each in events(result, e.Asked))
    assert (result.verdict, result.accounts.as_asked - probes) == ("pass", 4)
    assert result.checks["order"].status == "pass"
    assert result.seconds > 18


def test_periodic_job_and_service_are_cancelled_by_the_settle(tmp_path):
    result = alone(tmp_path, [{"submit": {"kind": each}} for each in ("periodic", "service")])
    cancels = [each for each in events(result, e.Asked) if each.operation == "cancel"]
    assert (result.verdict, len(cancels), result.checks["schedule"].status) == ("pass", 2, "pass")


@pytest.mark.parametrize("seconds", [5, 6, 7, 8])
def test_last_word_of_a_node_that_stays_down_keeps_no_periodic_job_alive(tmp_path, seconds):
    steps = [{"submit": {"kind": "periodic", "runtime": 2}}, {"sleep": seconds}, {"kill": "c1"}]
    result = alone(tmp_path, steps)
    assert (result.verdict, result.doubts) == ("pass", [])


@pytest.mark.parametrize("second", [7, 8, 9, 10])
def test_failed_read_lets_no_cancel_hide_a_dead_periodic_job(tmp_path, second):
    failed = []

    def fails_once(node, topic, now):
        if (node, topic) == ("c1", "jobs") and now >= second and not failed:
            failed.append(now)
            return True
        return False

    submit = {"submit": {"kind": "periodic", "runtime": 1, "nodes": "c1"}}
    steps = [{"kill": "c2"}, submit, {"sleep": 6}]
    result = alone(tmp_path, steps, defects=["fires-once"], fails=fails_once)
    assert (len(failed), [each.check for each in result.findings]) == (1, ["schedule"])


def test_no_cancel_hides_a_dead_periodic_job_whose_ticks_may_not_overlap(tmp_path):
    submit = {"submit": {"kind": "exclusive", "runtime": 1, "nodes": "c1"}}
    result = alone(tmp_path, [{"kill": "c2"}, submit, {"sleep": 6}], defects=["fires-once"])
    assert [each.check for each in result.findings] == ["schedule"]


@pytest.mark.parametrize("read_every", [0.5, 3])
def test_periodic_job_whose_ticks_are_slow_to_start_is_cancelled(tmp_path, monkeypatch, read_every):
    def is_free(scheduler, job):
        return not job.tick or scheduler._now >= job.tick + 4

    monkeypatch.setattr(WorkflowScheduler, "_is_free", is_free)
    observe = KINDS["observe"] | {"jobs": KINDS["observe"]["jobs"] | {"every": read_every}}
    steps = [{"submit": {"kind": "exclusive", "runtime": 0.5}}, {"sleep": 7}]
    result = run(tmp_path, steps, target=KINDS | {"observe": observe}, workload={"rate": "0/s"})
    assert (result.verdict, result.doubts) == ("pass", [])


@pytest.mark.parametrize("second", [5, 7, 9])
def test_tick_that_ends_while_the_leader_is_unknown_has_fired(tmp_path, second):
    def fails(node, topic, now):
        return (node, topic) == ("c1", "leader") and second <= now < second + 4

    submit = {"submit": {"kind": "periodic", "runtime": 1, "nodes": "c1"}}
    result = alone(tmp_path, [submit, {"sleep": 20}], fails=fails)
    assert (result.verdict, result.doubts) == ("pass", [])


@pytest.mark.parametrize(
    ("kind", "check"), [("periodic", "schedule"), ("service", "stuck-running")]
)
def test_no_cancel_hides_a_job_that_dies_as_the_database_comes_back(tmp_path, kind, check):
    def outage(host):
        host.clock.sleep(4)
        cluster = host.clusters[0]
        cluster.listener.service_exited(ServiceExit("database", 1, True, []))
        host.clock.sleep(16)
        cluster.listener.service_started("database")
        cluster.system._fire = lambda *_: None
        for worker in cluster.system.workers.values():
            worker.runs = {}

    steps = [{"kill": {"nodes": "c2", "for": 1}}, {"sleep": 1}]
    steps += [{"submit": {"kind": kind, "runtime": 1}}, {"sleep": 8}]
    result = alone(tmp_path, steps, meanwhile=outage)
    assert check in [each.check for each in result.findings]


def test_periodic_job_that_fires_after_its_cancel_is_caught(tmp_path):
    cancel = {"do": {"operation": "cancel", "job": "it"}}
    steps = [{"submit": {"kind": "periodic", "as": "it"}}, {"sleep": 7}, cancel, {"sleep": 12}]
    assert alone(tmp_path, steps).verdict == "pass"
    (finding,) = alone(tmp_path, steps, defects=["ticks-on"]).findings
    assert finding.signature.endswith("a cancelled periodic job goes on firing")


def test_a_step_can_name_one_child(tmp_path):
    steps = [
        {"submit": {"kind": "diamond", "runtime": 5, "as": "flow"}},
        {"wait": {"job": "flow.d", "state": "running"}},
        {"kill": {"nodes": {"running": "flow.d"}, "for": 1}},
    ]
    result = alone(tmp_path, steps)
    assert result.verdict == "pass"
    assert 10 < result.faults[0].at - result.ready_at < 15


@pytest.mark.parametrize(
    ("promise", "verdict"), [("skip", "pass"), ("latest", "pass"), ("all", "fail")]
)
def test_ticks_in_an_outage_are_judged_by_what_the_system_promises(tmp_path, promise, verdict):
    outage = {"kill": {"nodes": "controllers", "for": 10}}
    steps = [{"submit": {"kind": "periodic"}}, {"sleep": 7}, outage, {"sleep": 15}]
    result = alone(tmp_path, steps, checks={"schedule": {"outage": promise}})
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("defect", "check"),
    [("ticks-wait", "progress"), ("ticks-vanish", "lost-job"), ("fires-once", "schedule")],
)
def test_our_own_cancel_hides_no_symptom_that_is_within_its_grace(tmp_path, defect, check):
    steps = [{"submit": {"kind": "periodic", "runtime": 1}}, {"sleep": 8}]
    result = alone(tmp_path, steps, defects=[defect], checks={check: {"grace": 30}})
    assert [each.check for each in result.findings] == [check]


def test_service_that_has_just_died_is_not_cancelled(tmp_path):
    def silence(host):
        host.clock.sleep(12)
        for worker in host.clusters[0].system.workers.values():
            worker.runs = {}

    steps = [{"submit": {"kind": "service"}}, {"sleep": 12}]
    result = alone(tmp_path, steps, meanwhile=silence, checks={"stuck-running": {"grace": 30}})
    assert [each.check for each in result.findings] == ["stuck-running"]


def test_cancel_of_a_workflow_must_reach_its_children(tmp_path):
    steps = [
        {"submit": {"kind": "diamond", "runtime": 10, "as": "flow"}},
        {"wait": {"job": "flow.a", "state": "running"}},
        {"do": {"operation": "cancel", "job": "flow"}},
    ]
    assert alone(tmp_path, steps).verdict == "pass"
    (finding,) = alone(tmp_path, steps, defects=["children-on"]).findings
    assert finding.signature.endswith("cancel has no effect")


@pytest.mark.parametrize("state", ["pending", "cancelled", "lost", "failed"])
def test_parent_must_agree_with_its_children(tmp_path, state):
    result = alone(tmp_path, [{"submit": {"kind": "array"}}], defects=[f"parent-{state}"])
    (finding,) = result.findings
    assert finding.signature.endswith(f"{state}, but all its children succeeded")


def test_surplus_work_is_noticed(tmp_path):
    (doubt,) = alone(tmp_path, [{"submit": {"kind": "array"}}], defects=["surplus-child"]).doubts
    assert "had the child '0x'" in doubt
    (finding,) = one_job(tmp_path, {"kind": "periodic"}, ["ticks-echo"]).findings
    assert finding.signature.endswith("a tick fires twice")


def test_children_that_are_listed_only_with_a_slot_are_not_lost(tmp_path):
    wide = KINDS["kinds"]["array"] | {"children": 20}
    result = run(
        tmp_path,
        [{"submit": {"kind": "wide", "runtime": 10}}],
        target=KINDS | {"kinds": {"wide": wide}},
        workload={"rate": "0/s"},
        defects=["lists-late"],
    )
    assert result.findings == []
    assert (result.verdict, result.accounts.as_asked >= 20) == ("pass", True)


def test_ticks_that_one_slow_read_brings_together_leave_no_gap(tmp_path):
    slow = KINDS["observe"] | {"jobs": KINDS["observe"]["jobs"] | {"every": 8}}
    steps = [{"submit": {"kind": "exclusive", "runtime": 3.5}}, {"sleep": 60}]
    result = run(tmp_path, steps, target=KINDS | {"observe": slow}, workload={"rate": "0/s"})
    assert result.findings == []


def test_kind_that_is_always_refused_is_a_doubt(tmp_path):
    broken = {"broken": {"submit": {"exec": ["cancel", "nothing"], "id": "id"}}}
    result = run(tmp_path, [{"submit": {"kind": "broken"}}, {"sleep": 3}], target={"kinds": broken})
    assert result.doubts == ["every job of the kind broken was refused"]
