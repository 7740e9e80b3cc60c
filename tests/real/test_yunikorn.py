"""The bundled YuniKorn experiments, on the real core."""

import re

import pytest

pytestmark = pytest.mark.docker


def known_bug(schedchaos, name, check):
    """The one finding of an experiment that must show nothing else."""
    ended = schedchaos.run(name, runtime="compose")
    assert (ended.status, ended.failed_checks, ended.doubts) == (0, {check}, "")
    (finding,) = ended.result["findings"]
    return finding, ended.result["checks"]


def test_healthy_load_leaks_nothing(schedchaos):
    ended = schedchaos.run("yunikorn-smoke", runtime="compose")
    result = ended.result
    assert (ended.status, result["verdict"], result["findings"]) == (0, "pass", [])
    for check in ("leak", "vanished-task", "allocation-leak", "double-run"):
        assert result["checks"][check]["status"] == "pass"


def test_stop_with_the_callback_held_parks_a_goroutine(schedchaos):
    finding, _ = known_bug(schedchaos, "yunikorn-stop-leak", "leak")
    assert finding["signature"].endswith("(*ClusterContext).notifyRMNewAllocation")
    assert finding["evidence"]["counts"] == [1, 2]


@pytest.mark.slow
def test_one_quiet_restart_leaks_nothing_but_loses_the_publisher(schedchaos):
    finding, checks = known_bug(schedchaos, "yunikorn-quiet-restart", "vanished-task")
    assert "EventPublisher" in finding["signature"]
    assert checks["leak"]["status"] == "pass"


@pytest.mark.slow
def test_later_restarts_each_leak_an_event_handler(schedchaos):
    finding, _ = known_bug(schedchaos, "yunikorn-repeated-restart", "leak")
    assert "StartServiceWithPublisher" in finding["signature"]
    assert finding["evidence"]["counts"] == [1, 2, 3]


@pytest.mark.slow
def test_stop_of_a_busy_core_parks_a_goroutine_now_and_then(schedchaos):
    ended = schedchaos.run("yunikorn-stop-race", runtime="compose")
    signatures = [each["signature"] for result in ended.results for each in result["findings"]]
    assert ended.status == 0
    assert signatures
    assert all("notifyRM" in signature for signature in signatures)


@pytest.mark.slow
def test_reused_application_id_crashes_the_core(schedchaos):
    known_bug(schedchaos, "yunikorn-reused-id", "crash")
    (run,) = schedchaos.stored_runs()
    # Whoever uses the missing queue first panics: the scheduling loop, or the handler of asks.
    assert re.search(r"\(\*Queue\)\.\w+\(0x0\b", (run / "logs/core.log").read_text())


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["yunikorn-ask-at-completion", "yunikorn-user-tracker"])
def test_race_crashes_the_core_in_the_function_that_the_experiment_names(schedchaos, experiment):
    ended = schedchaos.run(experiment, runtime="compose")
    assert (ended.status, ended.failed_checks) == (0, {"crash", "log"})


@pytest.mark.slow
def test_each_restart_keeps_the_stopped_core_in_memory(schedchaos):
    ended = schedchaos.run("yunikorn-restart-memory", runtime="compose")
    (heap,) = [each for each in ended.result["findings"] if "heap_alloc" in each["signature"]]
    counts = heap["evidence"]["counts"]
    assert (ended.status, ended.failed_checks) == (0, {"growth"})
    assert counts[-1] - counts[0] > 5 * 30e6


@pytest.mark.slow
def test_application_that_is_removed_as_it_is_placed_keeps_its_slot(schedchaos):
    ended = schedchaos.run("yunikorn-removed-while-allocating", runtime="compose")
    assert (ended.status, "allocation-leak" in ended.failed_checks) == (0, True)
