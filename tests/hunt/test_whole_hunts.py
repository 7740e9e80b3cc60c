"""How a hunt shares its time between searching and explaining, and what its status says."""

import pytest
import yaml

from chaos.hunt import hunt as hunt_module
from chaos.hunt import log, memory, tuning
from chaos.store.hunt import Cause
from tests.fake.runs import TARGET
from tests.hunt.fake_hunts import hunt

pytestmark = pytest.mark.long
BUSY = {"rate": "1/s", "runtime": "3s"}
NO_CANCEL = {"operations": {"submit": TARGET["operations"]["submit"]}}
ON_CONTROLLERS = [{"kill": {"nodes": "leader", "for": "2s..5s"}}]


@pytest.fixture(autouse=True)
def fewer_looks(monkeypatch):
    monkeypatch.setattr(hunt_module, "_LOOK_EVERY", 2)
    monkeypatch.setattr(log, "_SAVE_EVERY", 600)
    # Single jobs have tests of their own.
    monkeypatch.setattr(tuning, "SINGLE_JOB_SHARE_WITH_ELECTIONS", 0)


def times(found, words):
    return [at for at, text in found.said if text.startswith(words)]


def steps_of(file):
    return [next(iter(step)) for step in yaml.safe_load(file.read_text())["steps"]]


def test_certain_bug_has_its_file_at_once_and_costs_three_fresh_clusters(tmp_path):
    found = hunt(tmp_path, ["failover-fails"], minutes=3, faults=ON_CONTROLLERS, workload=BUSY)
    (cause,), (file,) = found.record.causes, found.files
    assert (found.record.exit, times(found, "wrote ")) == (1, times(found, "found "))
    assert file.read_text() == cause.text
    assert steps_of(file)[-1] == "kill"
    assert cause.hits == cause.runs >= 3
    (measured_at, *_) = times(found, f"{file} fails 3 of 3")
    assert sum(run.is_fresh and run.began < measured_at - 1 for run in found.runs) == 3


def test_search_goes_on_and_no_run_is_wasted_when_runs_take_minutes(tmp_path):
    found = hunt(tmp_path, ["failover-fails", "stays-down"], minutes=15, start_seconds=200)
    record, fresh = found.record, [run for run in found.runs if run.is_fresh]
    assert {cause.signatures[0].split()[0] for cause in record.causes} >= {"continuity", "recovery"}
    assert 0 < record.spent["explaining"] <= 15 * 60 * 2 / 3
    assert record.searched_until > max(cause.found_at for cause in record.causes)
    assert (bool(fresh), any(run.was_stopped for run in fresh)) == (True, False)
    assert record.seconds <= 15 * 60


def test_finding_with_no_time_left_to_measure_it_keeps_its_file(tmp_path):
    found = hunt(tmp_path, ["failover-fails"], minutes=4, start_seconds=150)
    assert found.files[0].read_text().startswith("# Hit rate: not measured.")
    assert not any(run.is_fresh for run in found.runs)


def test_rare_bug_is_still_a_bug(tmp_path):
    found = hunt(
        tmp_path, lambda n: ["failover-fails"] * (n % 3 == 0), minutes=6, faults=ON_CONTROLLERS
    )
    (cause,) = found.record.causes
    assert cause.file
    assert 0 < cause.hits < cause.runs


def test_bug_that_needs_only_the_workload_gets_a_file_with_no_fault(tmp_path):
    workload = {"rate": "2/s", "ops": {"fail": "30%"}}
    found = hunt(tmp_path, ["swallows"], minutes=3, workload=workload)
    assert steps_of(found.files[0]) == ["sleep"]


def test_correct_cluster_passes_and_counts_its_time(tmp_path):
    record = hunt(tmp_path, minutes=2).record
    assert (record.exit, record.causes, record.doubts) == (0, [], [])
    assert record.spent.keys() == {"starting", "searching", "ending"}
    assert sum(record.spent.values()) == pytest.approx(2 * record.seconds, rel=0.1)


def odd_states(spells):
    """A job is shown in a state that the target does not map, while the leader is down."""

    def system(cluster, clock):
        rows, odd = cluster.system.rows, [{"id": "odd", "state": "ORPHANED"}]
        while True:
            clock.sleep(0.5)
            is_due = cluster.status("c1") == "down" and cluster.system.leader == "c2"
            if is_due and spells and cluster.system.rows == rows:
                spells.pop()
                cluster.system.rows = lambda node: rows(node) + odd
                clock.sleep(2)
                cluster.system.rows = rows

    return system


@pytest.mark.parametrize(("spells", "status"), [(1, 0), (99, 3)])
def test_doubt_is_followed_up_and_stands_only_if_it_comes_back(tmp_path, spells, status):
    faults = [{"kill": {"nodes": "c1", "for": "4s"}}]
    found = hunt(tmp_path, minutes=2, faults=faults, system=odd_states([1] * spells))
    assert (found.record.exit, "ORPHANED" in found.record.doubts[0]) == (status, True)
    assert found.record.rounds["explaining"] >= 1


def test_known_cause_is_run_by_every_later_hunt_whether_it_is_there_gone_or_back(tmp_path):
    def again(*defects, **how):
        for file in tmp_path.glob("found/*"):
            file.unlink()
        # This fault cannot find it anew.
        faults = [{"pause": {"nodes": "w1", "for": "500ms"}}]
        return hunt(tmp_path, defects, faults=faults, **{"minutes": 1.5, "jobs": 1} | how).record

    hunt(tmp_path, ["failover-fails"], minutes=2, faults=ON_CONTROLLERS, workload=BUSY)
    assert again("failover-fails").exit == 1
    unchecked = again(minutes=1, start_seconds=25)
    assert (unchecked.exit, "may still be there" in unchecked.why_no_search) == (3, True)
    fixed = again()
    assert (fixed.exit, fixed.causes[0].is_gone) == (0, True)
    back = again("failover-fails")
    assert (back.exit, back.causes[0].is_gone) == (1, False)


def test_what_one_job_shows_in_two_ways_is_one_cause_with_one_file(tmp_path):
    found = hunt(tmp_path, ["failover-forgets", "never-kills"], minutes=3, target=NO_CANCEL)
    assert len(found.files) == 1
    assert len(found.record.causes[0].signatures) > 1


def test_same_signature_after_other_faults_is_a_cause_of_its_own(tmp_path):
    faults = [{kind: {"nodes": "w1", "for": "5s"}} for kind in ("kill", "restart", "pause")]
    found = hunt(tmp_path, ["stays-down"], minutes=6, faults=faults)
    causes = [each for each in found.record.causes if each.signatures[0].startswith("recovery")]
    assert [(bool(each.faults), each.hits > 0) for each in causes] == [(False, True), (True, True)]
    assert {each.key for each in remembered(tmp_path)} == {x.key for x in found.record.causes}


def loses_a_job_with_each_leader(cluster, clock):
    system, terms = cluster.system, 1
    while True:
        clock.sleep(0.2)
        for worker in system.workers.values():
            long = [job for job, run in worker.runs.items() if run.job.runtime >= 1]
            if long and system.terms > terms:
                terms = system.terms
                del system.jobs[long[0]], worker.runs[long[0]]


def test_waived_loss_of_a_job_does_not_cost_a_cluster_each_time(tmp_path):
    waivers, system = [{"match": "lost-job*", "reason": "known"}], loses_a_job_with_each_leader
    found = hunt(tmp_path, minutes=2, jobs=1, faults=ON_CONTROLLERS, system=system, waivers=waivers)
    assert (found.record.exit, bool(found.record.waived)) == (0, True)
    assert len(found.runs) <= 2 < sum(found.record.rounds.values()) / 2


def test_census_of_a_slow_system_leaves_half_of_a_short_hunt_to_aiming(tmp_path):
    kinds = "kill", "pause", "partition", "stop"
    faults = [{kind: {"nodes": "any", "for": "20s..30s"}} for kind in kinds]
    rounds = hunt(tmp_path, minutes=4, faults=faults).record.rounds
    assert rounds["aimed"] >= 3


STAYS_DOWN = "recovery on controllers: a worker stays down"
KILLS_W1 = [{"kill": {"nodes": "w1", "for": "5s"}}]
HARMLESS = [{"pause": {"nodes": "w2", "for": "300ms"}}]


def remembering(folder, hits=6):
    cause = Cause([STAYS_DOWN], "", steps=KILLS_W1, hits=hits, runs=6)
    memory.keep(folder / "memory.jsonl", memory.Memory(1, "fake", causes=[cause]))
    return folder


def remembered(folder):
    return memory.recall(folder / "memory.jsonl", "fake").causes


def test_known_cause_is_not_taken_as_gone_while_its_check_is_off(tmp_path):
    hunt(remembering(tmp_path), minutes=1, jobs=1, faults=HARMLESS, checks={"recovery": False})
    assert [each.is_gone for each in remembered(tmp_path)] == [False]


def test_three_misses_do_not_show_that_a_rare_cause_is_gone(tmp_path):
    found = hunt(remembering(tmp_path, hits=1), minutes=1.5, jobs=1, faults=HARMLESS)
    assert sum(run.is_fresh for run in found.runs) > 3
    assert (found.record.exit, remembered(tmp_path)[0].is_gone) == (3, False)


def test_named_check_that_is_idle_keeps_no_known_cause_from_being_gone(tmp_path):
    checks = {"time-limit": True}
    how = {"faults": HARMLESS, "checks": checks, "target": {"kinds": {"plain": {"time_limit": 60}}}}
    found = hunt(remembering(tmp_path), minutes=1.5, jobs=1, **how)
    assert remembered(tmp_path)[0].is_gone
    assert (found.record.exit, "time-limit is named" in found.record.why_no_search) == (3, True)


def test_known_cause_and_a_new_one_with_its_signature_are_both_kept(tmp_path):
    faults = [{"pause": {"nodes": "w2", "for": "5s"}}]
    hunt(remembering(tmp_path), ["stays-down"], minutes=1.5, faults=faults)
    causes = [each for each in remembered(tmp_path) if each.signatures[0] == STAYS_DOWN]
    assert sorted(each.faults for each in causes) == ["", "pause w2"]


def test_doubt_that_is_cleared_does_not_clear_another_of_its_kind(tmp_path):
    def system(cluster, clock):
        rows = cluster.system.rows

        def with_an_odd_one(node):
            state = "ALWAYS" if cluster.status("w2") == "down" else None
            state = once.pop() if once and cluster.status("w1") == "down" else state
            return rows(node) + [{"id": state, "state": state}] * bool(state)

        cluster.system.rows = with_an_odd_one

    once, faults = ["ONCE"], [{"kill": {"nodes": node, "for": "2s"}} for node in ("w1", "w2")]
    record = hunt(tmp_path, minutes=1.5, faults=faults, system=system).record
    assert (record.exit, "ALWAYS" in record.why_no_search) == (3, True)
