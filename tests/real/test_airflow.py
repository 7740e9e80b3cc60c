"""The bundled Airflow experiments, on real Airflow and PostgreSQL."""

import pytest

from tests.real.test_nomad import assert_clean

pytestmark = pytest.mark.docker


def test_workflow_and_periodic_dag_run(schedchaos):
    ended = schedchaos.run("airflow-smoke", runtime="compose")
    assert_clean(ended, "order", "schedule", "outcome", "double-run")


@pytest.mark.slow
def test_stranded_task_is_caught(schedchaos):
    ended = schedchaos.run("airflow-smoke", "--set=sabotage=downstream", runtime="compose")
    assert (ended.status, ended.failed_checks) == (1, {"order"})
    assert "load of flow" in ended.result["findings"][0]["summary"]


@pytest.mark.slow
def test_task_of_a_scheduler_that_is_cut_off_runs_twice(schedchaos):
    ended = schedchaos.run("airflow-scheduler-partition", runtime="compose")
    assert (ended.status, ended.failed_checks) == (0, {"double-run"})


@pytest.mark.slow
def test_task_that_could_not_report_its_success_is_failed(schedchaos):
    ended = schedchaos.run("airflow-unreported-success", runtime="compose")
    assert (ended.status, ended.failed_checks) == (0, {"continuity"})
