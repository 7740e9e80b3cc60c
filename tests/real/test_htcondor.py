"""A real HTCondor pool: it rides out what it should, and its bugs and a client's are caught."""

import pytest

pytestmark = pytest.mark.docker

KNOWN_BUGS = {"htcondor-release-while-evicting": "progress"}
KILLED_AT_CLAIM = """
version: 1
target: htcondor
workload: {rate: 0/s}
steps:
  - submit: {runtime: 300ms}
  - wait: {sync: after, file: job_queue.log, nth: 2, as: held, nodes: schedds, timeout: 35s}
  - kill: {nodes: held, for: 1s}
"""


def test_smoke_passes_with_its_jobs_in_the_ledger(schedchaos):
    ended = schedchaos.run("htcondor-smoke", runtime="compose")
    assert (ended.status, ended.result["findings"]) == (0, [])
    assert ended.result["checks"]["double-run"]["examined"] > 0
    assert schedchaos.leftovers("compose") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "experiment", ["htcondor-hold-routing", "htcondor-schedd-restart", "htcondor-startd-partition"]
)
def test_experiment_passes(schedchaos, experiment):
    ended = schedchaos.run(experiment, runtime="compose")
    assert (ended.status, ended.result["findings"]) == (0, [])


@pytest.mark.slow
def test_hold_routed_by_machine_hits_a_bystander(schedchaos):
    ended = schedchaos.run("htcondor-hold-routing", "--set", "route=machine", runtime="compose")
    assert ended.status == 1
    assert [each["signature"] for each in ended.result["findings"]] == [
        "operations on schedds: hold hits another job",
        "progress on schedds: a job stays held",  # Nobody releases the bystander.
    ]


@pytest.mark.slow
def test_slot_that_a_dead_schedd_had_claimed_is_freed_within_the_grace(schedchaos):
    ended = schedchaos.run(schedchaos.write("claim.yaml", KILLED_AT_CLAIM), runtime="compose")
    assert (ended.status, ended.result["findings"]) == (0, [])


@pytest.mark.slow
@pytest.mark.parametrize("experiment", KNOWN_BUGS)
def test_known_bug_is_caught(schedchaos, experiment):
    ended = schedchaos.run(experiment, runtime="compose")
    assert (ended.status, ended.results[-1]["verdict"]) == (0, "fail")
    assert KNOWN_BUGS[experiment] in ended.failed_checks
