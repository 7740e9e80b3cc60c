"""Targets with no list of jobs: the ledger alone, or with a call for one job's status."""

from itertools import pairwise
from pathlib import Path

import pytest

from chaos.observe.statuses import CALLS_A_SECOND
from chaos.report.pages.run_page import write_report
from chaos.report.wording.comparison import Cell
from chaos.store.stored import StoredRun
from tests.fake.runs import KINDS, SOAK, TARGET, run

STATUS = {"exec": ["job", "${job.name}"], "nodes": "c1", "timeout": 1}
OPERATIONS = {x: TARGET["operations"][x] | {"nodes": "c1"} for x in ("submit", "cancel")}
NODES = {"c1": {}, "w1": {"groups": ["workers"]}, "w2": {"groups": ["workers"]}}
GRACES = {name: each for name, each in TARGET["checks"].items() if name != "vanished-task"}
LEDGER_ALONE = {"nodes": NODES, "tolerates": {}, "operations": OPERATIONS, "checks": GRACES}
LEDGER_ALONE |= {"observe": {}}
WITH_STATUS = LEDGER_ALONE | {"observe": {"job": STATUS}}
both = pytest.mark.parametrize("target", [LEDGER_ALONE, WITH_STATUS], ids=["ledger", "status"])
OFF = {"rate": "0/s"}
KILL_A_RUN = [
    {"submit": {"runtime": "3s", "as": "job"}},
    {"wait": {"job": "job", "state": "running"}},
    {"kill": {"nodes": {"running": "job"}, "for": "1s"}},
]


def changing(change):
    def meanwhile(host):
        host.clock.sleep(0.01)
        change(host.clusters[0].system)

    return meanwhile


def never_requeues(system):
    system._requeue = lambda job: None


def forgets_what_it_requeues(system):
    system._requeue = lambda job: system.jobs.pop(job.id)


def signatures(result):
    return [finding.signature for finding in result.findings]


@both
@pytest.mark.parametrize("seed", range(4))
def test_correct_queue_passes_a_soak_and_the_stored_run_says_the_same(tmp_path, target, seed):
    soak = SOAK | {"faults": SOAK["faults"][:3]}
    workload = {"rate": "2/s", "ops": {"cancel": "15%", "fail": "15%"}}
    result = run(tmp_path, soak=soak, workload=workload, target=target, seed=seed)
    assert (result.findings, result.doubts, result.accounts.submitted > 10) == ([], [], True)
    assert StoredRun(Path(result.path)).judge() == result


@both
def test_job_whose_run_is_killed_and_forgotten_never_finishes(tmp_path, target):
    how = {"target": target, "workload": OFF, "meanwhile": changing(forgets_what_it_requeues)}
    result = run(tmp_path, KILL_A_RUN, **how)
    assert signatures(result) == ["delivery on cluster: a job never finishes"]
    assert result.deliveries.never_finished == 1
    assert write_report(StoredRun(Path(result.path)), result).stat().st_size
    allowed = run(tmp_path, KILL_A_RUN, delivery="at-most-once", **how)
    assert (allowed.verdict, allowed.deliveries.never_finished) == ("pass", 1)


def test_status_that_stays_running_is_a_finding_whatever_is_promised(tmp_path):
    how = {"target": WITH_STATUS, "workload": OFF, "meanwhile": changing(never_requeues)}
    result = run(tmp_path, KILL_A_RUN, delivery="best-effort", **how)
    assert signatures(result) == [
        "stuck-running on cluster: running, but the ledger says it is over"
    ]


@both
def test_job_that_never_starts_is_found(tmp_path, target):
    result = run(tmp_path, [{"sleep": 6}], target=target, defects=["starves"])
    assert [each.check for each in result.findings][:1] == ["progress"]
    assert result.deliveries.never_finished == 1


def test_success_with_no_run_is_seen_only_with_the_status(tmp_path):
    result = run(tmp_path, [{"sleep": 6}], target=WITH_STATUS, defects=["phantom"])
    assert signatures(result) == ["outcome on cluster: succeeded, but no run of it finished"]
    assert not any("wrong end" in each for each in result.blind_spots)
    blind = run(tmp_path, target=LEDGER_ALONE)
    assert any("wrong end" in each for each in blind.blind_spots)
    assert Cell([blind]).jobs == "0 lost, 0 repeated, statuses not seen"


def test_job_that_the_ledger_shows_running_is_not_lost_though_the_system_knows_nothing(tmp_path):
    def hides_what_runs(system):
        rows = system.rows
        system.rows = lambda node: [row for row in rows(node) if row["state"] != "running"]

    steps = [{"submit": {"runtime": "20s"}}]
    result = run(tmp_path, steps, target=WITH_STATUS, meanwhile=changing(hides_what_runs))
    assert (result.findings, result.doubts) == ([], [])


def test_job_that_finished_and_whose_result_is_lost_has_the_wrong_end(tmp_path):
    def loses_a_result(system):
        rows = system.rows
        system.rows = lambda node: [row for row in rows(node) if row["name"] != "chaos-3"]

    result = run(tmp_path, [{"sleep": 6}], target=WITH_STATUS, meanwhile=changing(loses_a_result))
    assert (result.verdict, result.deliveries.wrong_end) == ("fail", 1)


@both
def test_killed_job_that_waits_behind_a_backlog_is_no_loss(tmp_path, target):
    def requeues_at_the_back(system):
        requeue = system._requeue

        def last(job):
            requeue(job)
            system.jobs[job.id], job.node = system.jobs.pop(job.id), None

        system._requeue = last

    steps = [*KILL_A_RUN[:2], {"submit": {"count": 120, "runtime": "3s"}}, KILL_A_RUN[2]]
    how = {"target": target, "workload": OFF, "meanwhile": changing(requeues_at_the_back)}
    result = run(tmp_path, steps, **how)
    assert (result.findings, result.doubts, result.seconds > 20) == ([], [], True)


@both
def test_loss_that_a_backlog_hides_for_a_while_is_dated_by_its_fault(tmp_path, target):
    steps = [*KILL_A_RUN[:2], {"submit": {"count": 120, "runtime": "3s"}}, KILL_A_RUN[2]]
    how = {"target": target, "workload": OFF, "meanwhile": changing(forgets_what_it_requeues)}
    result = run(tmp_path, steps, **how)
    (finding,), (kill,) = result.findings, result.faults
    assert (finding.since - kill.at < 5, finding.at - kill.at > 15) == (True, True)


def test_status_that_cannot_be_read_is_a_doubt(tmp_path):
    result = run(
        tmp_path, [{"kill": "c1"}], target=WITH_STATUS | {"tolerates": {"down": {"c1": 1}}}
    )
    assert result.verdict != "pass"
    broken = WITH_STATUS | {"observe": {"job": STATUS | {"items": "nothing.here"}}}
    (doubt,) = run(tmp_path, target=broken).doubts
    assert "the status of a job cannot be read: `items: nothing.here` finds no list" in doubt


@both
def test_children_and_ticks_are_followed(tmp_path, target):
    kinds = {
        name: KINDS["kinds"][name]
        | {call: KINDS["kinds"][name][call] | {"nodes": "c1"} for call in ("submit", "cancel")}
        for name in ("diamond", "periodic")
    }

    def names_its_ticks(system):
        line = system._line
        system._line = lambda run, node: (
            f"{run.job.name}.{int(run.job.tick) + 10**9} {run.mark} {node}\n"
            if run.job.tick
            else line(run, node)
        )

    steps = [{"submit": {"kind": name}} for name in kinds] + [{"sleep": 10}]
    how = {"target": target | {"kinds": kinds}, "meanwhile": changing(names_its_ticks)}
    result = run(tmp_path, steps, workload=OFF, **how)
    assert (result.findings, result.doubts) == ([], [])
    assert {result.checks[name].status for name in ("order", "schedule")} == {"pass"}


@pytest.mark.long
def test_thousand_jobs_in_flight_cost_a_bounded_number_of_calls(tmp_path):
    hosts, steps = [], [{"submit": {"count": 1000, "runtime": "1s"}}]
    result = run(tmp_path, steps, target=WITH_STATUS, workload=OFF, meanwhile=hosts.append)
    calls = hosts[0].clusters[0].status_calls[:: 5 * CALLS_A_SECOND]
    assert (result.verdict, result.accounts.as_asked > 1000) == ("pass", True)
    assert min(later - earlier for earlier, later in pairwise(calls)) > 4.5


@pytest.mark.parametrize(("is_corrected", "verdict"), [(True, "pass"), (False, "fail")])
def test_failure_of_an_earlier_run_is_read_again_after_the_last(tmp_path, is_corrected, verdict):
    def shows_the_first_run(system):
        def shown(row):
            is_stale = row["attempt"] > 1 and not (is_corrected and row["state"] == "succeeded")
            return row | {"state": "failed"} if is_stale else row

        rows = system.rows
        system.rows = lambda node: list(map(shown, rows(node)))

    how = {"target": WITH_STATUS, "workload": OFF, "meanwhile": changing(shows_the_first_run)}
    result = run(tmp_path, KILL_A_RUN, **how)
    assert (result.verdict, result.deliveries.wrong_end) == (verdict, int(not is_corrected))


def test_failure_that_the_only_run_outlives_is_read_again(tmp_path):
    def gives_up_early(system):
        def shown(row):
            is_given_up = row["name"] == "chaos-2" and row["state"] == "running"
            return row | {"state": "failed"} if is_given_up else row

        rows = system.rows
        system.rows = lambda node: list(map(shown, rows(node)))

    how = {"target": WITH_STATUS, "workload": OFF, "meanwhile": changing(gives_up_early)}
    result = run(tmp_path, [{"submit": {"runtime": "8s"}}], **how)
    assert (result.verdict, result.deliveries.wrong_end) == ("pass", 0)
