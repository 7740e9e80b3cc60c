"""The bundled Kubernetes experiments, on the real control plane."""

import pytest

from tests.real.test_nomad import assert_clean

pytestmark = pytest.mark.docker


def test_jobs_and_a_cronjob_run(schedchaos):
    ended = schedchaos.run("kubernetes-smoke", runtime="compose")
    assert_clean(ended, "schedule", "outcome", "double-run", "single-leader", "leak")


@pytest.mark.slow
@pytest.mark.parametrize("role", ["manager", "scheduler"])
def test_failover_loses_nothing(schedchaos, role):
    ended = schedchaos.run(f"kubernetes-{role}-failover", runtime="compose")
    assert_clean(ended, "assert", "continuity", "lost-job")


@pytest.mark.slow
def test_scheduler_that_backs_off_after_a_long_outage_is_no_finding(schedchaos):
    assert_clean(schedchaos.run("kubernetes-api-outage", runtime="compose"), "progress")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("experiment", "check"),
    [("kubernetes-paused-manager", "single-leader"), ("kubernetes-clock-ahead", "assert")],
)
def test_known_bug_is_caught(schedchaos, experiment, check):
    ended = schedchaos.run(experiment, runtime="compose")
    assert (ended.status, check in ended.failed_checks) == (0, True)
