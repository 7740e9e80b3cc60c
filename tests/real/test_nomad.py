"""The bundled Nomad experiments, on real Nomad."""

import pytest

pytestmark = pytest.mark.docker


def assert_clean(ended, *exercised):
    result = ended.result
    assert (ended.status, result["verdict"], result["findings"]) == (0, "pass", [])
    assert {result["checks"][check]["status"] for check in exercised} == {"pass"}
    assert result["faults"]
    assert all(fault["effective"] for fault in result["faults"])


def test_jobs_finish_while_a_follower_is_cut_off(schedchaos):
    ended = schedchaos.run("nomad-smoke", runtime="compose")
    assert_clean(ended, "divergence", "double-run", "leak", "lost-job", "single-leader", "schedule")


@pytest.mark.slow
def test_leader_kill_loses_and_leaks_nothing(schedchaos):
    ended = schedchaos.run("nomad-leader-kill", runtime="compose")
    assert_clean(ended, "leak", "lost-job", "double-run", "state-regression")


@pytest.mark.slow
def test_replacement_of_a_lost_allocation_has_no_history_and_is_waived(schedchaos):
    ended = schedchaos.run("nomad-lost-allocation", runtime="compose")
    (finding,) = ended.result["findings"]
    assert (ended.status, ended.result["verdict"]) == (0, "pass")
    assert (finding["check"], finding["waived"]) == ("lineage", True)
    assert "fell from 1 to 0" in finding["summary"]


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["nomad-client-partition", "nomad-killed-at-task-start"])
def test_job_runs_beside_its_replacement(schedchaos, experiment):
    ended = schedchaos.run(experiment, runtime="compose")
    assert (ended.status, ended.failed_checks, ended.doubts) == (0, {"double-run"}, "")


@pytest.mark.slow
def test_job_stays_running_if_its_client_dies_as_it_reconnects(schedchaos):
    ended = schedchaos.run("nomad-killed-at-reconnect", runtime="compose")
    assert (ended.status, ended.failed_checks, ended.doubts) == (0, {"stuck-running"}, "")


@pytest.mark.slow
def test_job_that_asks_not_to_be_replaced_runs_once(schedchaos):
    ended = schedchaos.run("nomad-client-partition-no-replace", runtime="compose")
    assert_clean(ended, "double-run")


@pytest.mark.slow
def test_evaluation_that_a_dead_follower_holds_stalls_its_job(schedchaos):
    ended = schedchaos.run("nomad-stalled-evaluation", runtime="compose")
    assert (ended.status, ended.failed_checks, ended.results[-1]["doubts"]) == (0, {"progress"}, [])
