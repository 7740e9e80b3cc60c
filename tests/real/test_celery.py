"""The bundled Celery experiments, on real Celery, Redis and RabbitMQ."""

import pytest

from tests.real.test_nomad import assert_clean

pytestmark = pytest.mark.docker


@pytest.mark.parametrize(
    "experiment", ["celery-smoke", pytest.param("celery-rabbitmq-smoke", marks=pytest.mark.slow)]
)
def test_each_kind_of_task_runs_and_outlives_its_worker(schedchaos, experiment):
    ended = schedchaos.run(experiment, runtime="compose")
    assert_clean(ended, "order", "schedule", "outcome", "delivery")


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["celery-worker-killed", "celery-process-killed"])
def test_the_defaults_lose_a_killed_task_and_late_acknowledgement_does_not(schedchaos, experiment):
    results = schedchaos.run(experiment, runtime="compose").results
    assert [(x["variant"], x["verdict"], x["deliveries"]["never_finished"]) for x in results] == [
        ("defaults", "fail", 1),
        ("late-ack", "pass", 0),
    ]


@pytest.mark.slow
def test_redis_takes_no_task_after_one_failed_sync(schedchaos):
    ended = schedchaos.run("celery-broker-failed-sync", runtime="compose")
    assert (ended.status, ended.result["verdict"]) == (0, "fail")
