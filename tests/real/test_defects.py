"""Each defect of the reference cluster is caught by its check, and the correct cluster is clean."""

import pytest

from chaos.checks.judging.registry import BUILT_IN
from tests.real.test_waivers import waiving

FOUNDING = {
    "stale-resync": ("requeue-while-disconnected", "stuck-running"),
    "agent-exit": ("takeover-agent-race", "completing-leftovers", "vanished-task"),
    "parked-notify": ("restart-leak", "leak"),
    "wrong-scheduler": ("hold-wrong-scheduler", "operations"),
    "dropped-tracker": ("lost-allocation-lineage", "lineage"),
}
DEFECTS = FOUNDING | {
    "own-verdict": ("outcome-agreement", "divergence"),
    "early-ack": ("kill-after-submit", "lost-job"),
    "stale-counter": ("ids-after-takeover", "id-reuse"),
    "orphaned-run": ("rerun-after-partition", "double-run"),
    "volatile-cancel": ("cancel-then-takeover", "state-regression"),
    "no-fencing": ("paused-leader", "single-leader"),
    "kept-slot": ("cancel-frees-slot", "allocation-leak"),
    "standby-renews": ("leader-failover", "progress", "recovery-time"),
    "fatal-reset": ("reset-connections", "crash"),
    "held-lock": ("deposed-leader-answers", "unresponsive"),
    "open-output": ("steady-descriptors", "growth"),
    "double-free": ("failing-job", "log"),
    "overcommit": ("full-slots", "rules", "over-commit"),
    "assumed-done": ("lost-run", "outcome"),
    "late-requeue": ("long-after-takeover", "outcome"),
    "forgotten-boot": ("running-through-failover", "continuity"),
    "sticky-down": ("worker-rejoins", "recovery"),
    "forward-scan": ("released-job-waits", "progress"),
    "launch-loop": ("evicted-job-starts", "progress"),
    "extra-link": ("rejoin-leak", "leak"),
    "ignored-cancel": ("workload-cancels", "operations"),
    "eager-release": ("workflow-order", "order"),
    "unsaved-schedule": ("periodic-through-failover", "schedule", "assert"),
    "final-loss": ("lost-run-finishes", "delivery"),
    "extra-retry": ("retried-once", "tries"),
    "dropped-limit": ("overlong-job", "time-limit"),
    "endless-probation": ("backlog-after-rejoin", "throughput"),
    "race-alder": ("race-alder", "progress"),
    "race-birch": ("race-birch", "lost-job"),
    "race-cedar": ("race-cedar", "allocation-leak"),
    "race-elm": ("race-elm", "continuity"),
    "race-hazel": ("race-hazel", "recovery"),
    "race-larch": ("race-larch", "stuck-running"),
}
LONG = DEFECTS.keys() - {"stale-resync", "wrong-scheduler", "early-ack", "assumed-done"}
ON_COMPOSE_ONLY = {
    "trusted-clock": ("skewed-worker", "progress"),
    "unsynced-ack": ("failed-sync", "lost-job"),
}
CASES = [
    *(pytest.param(each, "local", marks=[pytest.mark.long] * (each in LONG)) for each in DEFECTS),
    *(
        pytest.param(each, "compose", marks=pytest.mark.docker)
        for each in FOUNDING | ON_COMPOSE_ONLY
    ),
]


def test_every_check_has_a_defect():
    assert {check for _, *checks in DEFECTS.values() for check in checks} == {*BUILT_IN, "rules"}


@pytest.mark.parametrize(("defect", "runtime"), CASES)
def test_the_defect_is_caught_and_its_absence_is_clean(schedchaos, defect, runtime):
    experiment, *checks = (DEFECTS | ON_COMPOSE_ONLY)[defect]
    command = ("run", experiment, "--seed", 1, "--runtime", runtime, "--json")
    correct, broken = (schedchaos(*command, "--set", f"bugs={bugs}") for bugs in ("", defect))
    assert (correct.status, correct.result["findings"], correct.doubts) == (0, [], "")
    assert broken.status == 1
    assert broken.failed_checks >= set(checks)
    assert schedchaos("check", broken.result["path"], "--json").result == broken.result
    assert schedchaos.leftovers(runtime) == []
    if defect in FOUNDING:
        waived = waiving(schedchaos, experiment, broken.failed_checks)
        again = schedchaos("check", broken.result["path"], "--with", waived, "--json")
        # On an overloaded machine a side effect of the defect is a doubt, which no waiver covers.
        doubts = [each["kind"] for each in again.result["doubt_details"]]
        assert (again.status, set(doubts)) == ((3, {"overload"}) if doubts else (0, set()))


def test_a_stuck_job_is_named_with_both_views(schedchaos):
    ended = schedchaos(
        "run", "requeue-while-disconnected", "--runtime=local", "--set=bugs=stale-resync"
    )
    assert "running (RUN), but controller shows it pending (PEND)" in ended.stdout
    assert "scheduler shows job " in ended.stdout
    assert "partition scheduler from controller, backup" in ended.stdout
    assert "schedchaos replay results/" in ended.stdout
