"""Whole runs, from the first start to the verdict, on the fake cluster and in made-up time."""

from pathlib import Path

import pytest

from chaos.checks.invariants.rules import Rules
from chaos.cluster.base import Output
from chaos.history import events as e
from chaos.report.wording.accounting import account_of_faults
from chaos.store.stored import StoredRun
from tests.fake.cluster import FakeCluster
from tests.fake.runs import TARGET, run, scenario

FAILOVER = [{"sleep": 3}, {"kill": {"nodes": "leader", "for": 3}}]
CUT = [{"sleep": 3}, {"partition": {"nodes": "w1", "for": 4}}]
EVERY_FATE = {"rate": "3/s", "ops": {"cancel": "20%", "hold": "20%", "fail": "20%"}}


def checks_of(result):
    return {finding.check for finding in result.findings}


def events(result, kind):
    return [event for event in stored(result).events() if isinstance(event, kind)]


def stored(result):
    return StoredRun(Path(result.path))


def test_correct_cluster_passes_with_every_job_accounted_for(tmp_path):
    result = run(tmp_path, FAILOVER + CUT, workload=EVERY_FATE)
    assert (result.verdict, result.findings) == ("pass", [])
    accounts = result.accounts
    assert accounts.submitted == accounts.as_asked + accounts.explained + accounts.refused > 20
    assert accounts.explained == result.deliveries.finished_twice


def test_same_seed_gives_the_same_history(tmp_path):
    first, second = (run(tmp_path, FAILOVER + CUT, workload=EVERY_FATE) for _ in range(2))
    assert list(stored(first).events())[1:] == list(stored(second).events())[1:]


def test_stored_run_is_judged_as_the_live_one_was(tmp_path):
    rules = {"rules": {"none-fails": {"never": "jobs[?state == 'failed']"}}}
    result = run(tmp_path, FAILOVER, defects=["failover-fails"], checks=rules)
    assert checks_of(result) == {"continuity", "rules"}
    assert stored(result).judge() == result


def test_faults_land_when_the_plan_says(tmp_path):
    steps = [
        {"repeat": {"times": 20, "steps": [{"sleep": 1}, {"pause": {"nodes": "w1", "for": 0.5}}]}}
    ]
    result = run(tmp_path, steps)
    lateness = [f.at - (result.ready_at + 1 + 1.5 * n) for n, f in enumerate(result.faults)]
    assert len(lateness) == 20
    assert max(map(abs, lateness)) < 0.01


@pytest.mark.parametrize(
    ("lag", "said"),
    [(0.1, []), (3, ["pause w1, w2 took 5.0s from start to undo, not 2s"])],
)
def test_fault_that_outlasts_its_for_says_so(tmp_path, monkeypatch, lag, said):
    resume = FakeCluster.resume

    def slowly(cluster, node):
        cluster.clock.sleep(lag)
        resume(cluster, node)

    monkeypatch.setattr(FakeCluster, "resume", slowly)
    result = run(tmp_path, [{"pause": {"nodes": "workers", "for": 2}}])
    assert account_of_faults(result)[1:] == said


def test_every_fault_is_undone_by_the_end(tmp_path):
    steps = [{"pause": "w1"}, {"kill": "w2"}, {"partition": "leader"}, {"kill": "follower"}]
    result = run(tmp_path, [{"sleep": 2}, *steps, {"sleep": 2}])
    assert len(result.faults) == 4
    assert all(fault.until for fault in result.faults)
    assert result.verdict == "pass"


def test_run_lingers_for_the_grace_of_stuck_running_unless_told_otherwise(tmp_path):
    def late(**settings):
        return checks_of(
            run(
                tmp_path,
                [{"kill": {"nodes": "leader", "for": 2}}],
                defects=["late-rerun"],
                **settings,
            )
        )

    assert late() == set()
    assert "outcome" in late(checks={"stuck-running": {"grace": 10}})
    assert "outcome" in late(linger=10)
    assert "outcome" in late(target={"linger": 10})
    assert late(target={"linger": 10}, linger=0) == set()


def test_run_with_no_fault_does_not_linger_and_a_soak_only_after_its_last_round(tmp_path):
    assert events(run(tmp_path, [{"sleep": 1}], linger=60), e.LingerBegan) == []
    soak = {
        "duration": 30,
        "round": 5,
        "every": 1,
        "faults": [{"pause": {"nodes": "w1", "for": 1}}],
    }
    result = run(tmp_path, soak=soak, linger=60)
    (lingered,) = events(result, e.LingerBegan)
    assert result.coverage.rounds > 1
    assert lingered.t > result.faults[-1].until
    assert result.seconds > result.faults[-1].until + 60


def test_job_that_the_workload_cancels_lasts_long_enough_to_show_that_it_was_ignored(tmp_path):
    workload = {"runtime": "2s", "ops": {"cancel": "100%"}}
    result = run(tmp_path, [{"sleep": 4}], defects=["ignores-cancel"], workload=workload)
    assert [each.signature for each in result.findings] == [
        "operations on controllers: cancel has no effect"
    ]


def test_cancelled_job_also_outlasts_the_grace_of_outcome(tmp_path):
    workload = {"runtime": "2s", "ops": {"cancel": "50%"}}
    for checks in ({"stuck-running": {"grace": 12}}, {"operations": False}):
        how = {"defects": ["never-kills"], "workload": workload, "checks": checks}
        assert "outcome" in checks_of(run(tmp_path, [{"sleep": 10}], **how))


def test_lasting_finding_does_not_skip_the_settle_after_the_linger(tmp_path):
    waiver = {"check": "vanished-task", "match": "*", "reason": "Known"}
    result = run(tmp_path, FAILOVER, defects=["no-agent"], linger=30, waivers=[waiver])
    (lingered,) = events(result, e.LingerBegan)
    assert events(result, e.SettleBegan)[-1].t > lingered.t


def test_split_brain_gets_work_at_both_leaders_and_no_leader_is_on_record(tmp_path):
    result = run(
        tmp_path, [*FAILOVER, {"sleep": 6}], defects=["split-brain"], workload={"rate": "4/s"}
    )
    split_at = result.faults[0].until + 2
    assert {each.node for each in events(result, e.Asked) if each.t > split_at} == {"c1", "c2"}
    assert result.accounts.withheld["no node could take them"] > 0


def test_slow_restart_gets_the_start_timeout(tmp_path):
    def restart(**target):
        checks = {"unresponsive": {"grace": 3}}
        return run(
            tmp_path, [{"restart": "w1"}], defects=["slow-start"], checks=checks, target=target
        )

    assert restart().verdict == "pass"
    assert "unresponsive" in checks_of(restart(start_timeout=10))


@pytest.mark.parametrize(("drain", "verdict"), [(40, "pass"), (70, "inconclusive")])
def test_slow_shutdown_is_no_crash(tmp_path, drain, verdict):
    steps = [{"signal": {"nodes": "w1", "name": "TERM"}}, {"sleep": 20}]
    result = run(tmp_path, steps, params={"drain": drain})
    assert (result.verdict, result.findings) == (verdict, [])


def test_traffic_that_meets_a_fault_while_its_links_are_measured_counts(tmp_path, monkeypatch):
    measure, packets = FakeCluster.measure_links, iter([1])

    def measure_as_a_packet_passes(cluster, pairs):
        cluster._traffic["w1", "w2"] += next(packets, 0)
        return measure(cluster, pairs)

    monkeypatch.setattr(FakeCluster, "measure_links", measure_as_a_packet_passes)
    result = run(tmp_path, [{"partition": {"nodes": "w1", "from": "w2", "for": 2}}])
    assert [fault.effective for fault in result.faults] == [True]


def test_link_fault_on_links_that_are_never_used_is_a_doubt(tmp_path):
    unused = {"nodes": "w1", "from": "w2", "for": 2}
    result = run(tmp_path, [*CUT, {"partition": unused}])
    assert [(each.effective, each.idle) for each in result.faults] == [(True, False), (False, True)]
    assert "the system never used these links" in result.doubts[0]
    assert run(tmp_path, [*CUT, {"partition": unused | {"optional": True}}]).verdict == "pass"


def test_link_fault_that_meets_no_traffic_is_idle_and_no_coverage(tmp_path):
    idle = [{"pause": "w1"}, {"partition": {"nodes": "w1", "for": 1}}, "resume"]
    result = run(tmp_path, idle)
    assert (result.verdict, result.faults[1].idle) == ("pass", True)
    assert list(result.coverage.roles) == ["pause"]


def test_run_whose_faults_were_all_idle_is_a_doubt(tmp_path):
    # A worker talks to the leader alone.
    result = run(
        tmp_path, [{"partition": {"nodes": "w1", "from": "c2", "for": 2, "optional": True}}]
    )
    assert result.doubts == ["every fault was idle: no traffic met it on its links"]


def test_soak_rebuilds_after_a_finding_that_lasts_and_leaves_nothing_open(tmp_path):
    soak = {
        "duration": 40,
        "round": 6,
        "every": 1,
        "faults": [{"partition": {"nodes": "w1", "for": 4}}],
    }
    result = run(tmp_path, soak=soak, defects=["stays-down"], workload={"rate": "0/s"})
    assert (checks_of(result), result.doubts) == ({"recovery"}, [])
    assert result.coverage.rebuilds == result.coverage.rounds - 1 > 0
    lenient = scenario(soak=soak, checks={"recovery": {"grace": 60}})
    assert stored(result).judge(lenient).verdict == "inconclusive"


def test_minutes_of_unreadable_answers_are_not_forgiven(tmp_path):
    def garbled(node, topic, now):
        return (node, topic) == ("w1", "jobs") and 10 < now < 100 and Output(0, b"<html>", b"")

    result = run(tmp_path, [{"sleep": 110}], fails=garbled, workload={"rate": "0/s"})
    assert (result.verdict, [each.kind for each in result.doubt_details]) == (
        "inconclusive",
        ["unread"],
    )


def logging(*lines):
    def meanwhile(host):
        host.clock.sleep(5)
        for line in lines:
            host.clusters[0].log("w1", line)

    return meanwhile


def test_forbid_finds_a_match_far_into_a_line(tmp_path):
    checks = {"log": {"forbid": ["panic: nil"]}}
    result = run(
        tmp_path, [{"sleep": 5}], checks=checks, meanwhile=logging("x" * 9000 + "panic: nil")
    )
    assert result.findings[0].summary.endswith("xpanic: nil")
    assert stored(result).judge().findings == result.findings


def test_forbid_finds_a_word_that_is_masked_as_a_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOT", "runner")
    result = run(
        tmp_path,
        [{"sleep": 5}],
        target={"params": {"user": "${env.ROBOT}"}},
        checks={"log": {"forbid": ["runner panicked"]}},
        meanwhile=logging("task runner panicked"),
    )
    assert [each.summary for each in result.findings] == ["w1 logged: task [secret] panicked"]
    assert stored(result).judge().findings == result.findings


def test_pattern_that_backtracks_is_given_up_and_the_others_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr("chaos.spec.patterns.MATCH_SECONDS", 0.05)
    checks = {"log": {"forbid": ["^(a|aa)+$", "panic"]}}
    result = run(
        tmp_path, [{"sleep": 5}], checks=checks, meanwhile=logging("a" * 80 + "b", "panic")
    )
    assert checks_of(result) == {"log"}
    assert "`forbid` was given up" in result.doubts[0]


def test_stored_run_whose_log_is_not_whole_cannot_pass_a_new_forbid(tmp_path):
    result = run(tmp_path, [{"sleep": 1}])
    stricter = scenario(checks={"log": {"forbid": ["panic"]}})
    assert stored(result).judge(stricter).verdict == "pass"
    (Path(result.path) / "logs/w1.log.2.gz").touch()
    assert stored(result).judge(stricter).verdict == "inconclusive"


def test_users_check_that_hangs_holds_up_no_fault_and_is_a_doubt(tmp_path, monkeypatch):
    hosts = []
    monkeypatch.setattr(Rules, "look", lambda *_: hosts[0].clock.flag().wait())
    rules = {"rules": {"any": {"never": "jobs"}}}
    result = run(tmp_path, FAILOVER, checks=rules, meanwhile=hosts.append)
    assert result.faults[0].at - result.ready_at == pytest.approx(3, abs=0.01)
    assert result.doubts == ["the check rules crashed: it gave no answer within 10s"]


def test_group_that_shares_the_jobs_needs_no_leader_to_be_judged(tmp_path):
    shared = {"observe": TARGET["observe"] | {"authority": "controllers"}}
    steps = [{"sleep": 3}, {"kill": {"nodes": {"leader": "controllers"}}}]
    steps += [{"wait": {"leader": "changed", "nodes": "controllers"}}]
    fine, lossy = (
        run(tmp_path, steps, target=shared, defects=d) for d in ([], ["failover-forgets"])
    )
    assert (fine.verdict, fine.faults[0].nodes) == ("pass", ["c1"])
    assert "lost-job" in checks_of(lossy)


@pytest.mark.parametrize("seed", range(4))
def test_workload_that_met_only_an_outage_gets_a_turn_after_it(tmp_path, seed):
    result = run(tmp_path, [{"kill": {"nodes": "controllers", "for": 3}}], seed=seed)
    assert (result.verdict, result.doubts) == ("pass", [])
    assert result.accounts.withheld
    assert [each.probe for each in events(result, e.Asked)].count(False) == 1


def test_workload_that_a_calm_cluster_refuses_too_stays_a_doubt(tmp_path):
    def refuse_long_jobs(host):
        host.clock.sleep(0.001)
        cluster, answer = host.clusters[0], host.clusters[0]._answer
        cluster._answer = lambda node, command, arguments: (
            (1, b"too long")
            if command == "submit" and float(arguments[1]) >= 1
            else answer(node, command, arguments)
        )

    result = run(tmp_path, [{"sleep": 3}], meanwhile=refuse_long_jobs)
    assert result.doubts == ["the workload got no job accepted"]


def test_soak_spends_its_cuts_on_links_that_are_used(tmp_path):
    faults = [{"partition": {"nodes": "any", "for": 1}}]
    soak = {"duration": 120, "round": 30, "every": 1, "faults": faults}
    result = run(tmp_path, soak=soak)
    assert len(result.faults) > 40
    assert sum(fault.idle for fault in result.faults) <= 2


def test_soak_keeps_the_direction_that_was_written(tmp_path):
    faults = [{"partition": {"nodes": "workers", "direction": "in", "for": 1}}]
    result = run(tmp_path, soak={"duration": 10, "round": 10, "every": 1, "faults": faults})
    assert {fault.step["partition"]["direction"] for fault in result.faults} == {"in"}
