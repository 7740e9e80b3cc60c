import pytest

from tests.checks.story import (
    LEDGER,
    at,
    heal,
    metrics,
    partition,
    polls,
    reads,
    row,
    run_ends,
    run_starts,
    story,
    submit,
    worker,
)

ON_A_DEAD_NODE = "jobs[?state == 'running' && workers[?state == 'down']]"
PLACED = at(0, worker("w1"), both={"j1": row("running", node="w1")})
DIES = at(2, worker("w1", "down"))


def rule(never, seconds=5):
    return {"rules": {"mine": {"never": never, "for": seconds}}}


def test_rule_that_selects_a_job_for_too_long_is_broken():
    history = story(PLACED, DIES, polls(until=10), checks=rule(ON_A_DEAD_NODE))
    assert history.signatures == ["rules on cluster: breaks the rule mine"]
    assert history.subjects("rules") == ["job j1"]
    assert history.findings[0].evidence["views"]["scheduler"] == "running"


def test_rule_may_select_for_a_while():
    requeued = at(7, both={"j1": "pending"})
    history = story(PLACED, DIES, requeued, polls(until=30), checks=rule(ON_A_DEAD_NODE))
    assert (history.is_quiet, history.status("rules")) == (True, "pass")


def test_rule_counts_only_calm_time():
    cut = at(1, partition("scheduler"))
    for seconds in (0, 5):
        assert story(PLACED, cut, DIES, polls(30), checks=rule(ON_A_DEAD_NODE, seconds)).is_quiet


def test_stale_workers_do_not_break_a_rule():
    blind = at(4, reads("controller", "unreadable", "workers"))
    assert story(PLACED, DIES, blind, polls(30), checks=rule(ON_A_DEAD_NODE)).signatures == []


def test_with_no_grace_one_sighting_of_a_finished_job_is_enough():
    history = story(at(2, both={"j1": "lost"}), polls(5), checks=rule("jobs[?state == 'lost']", 0))
    assert [(each.subject, each.count) for each in history.findings] == [("job j1", 1)]


def test_rule_sees_views_workers_metrics_and_the_targets_own_fields():
    cluster = at(
        0,
        worker("w1", "drained"),
        metrics("scheduler", depth=9),
        both={"j1": row("running", raw="RUN", extra={"queue": "gpu"})},
    )
    for never, subject in {
        "jobs[?views.scheduler.raw == 'RUN']": "job j1",
        "jobs[?queue == 'gpu']": "job j1",
        "workers[?state == 'drained']": "worker w1",
        "metrics.scheduler.depth > `5`": "the cluster",
        "leader": "controller",
    }.items():
        assert story(cluster, polls(until=8), checks=rule(never)).subjects("rules") == [subject]


def test_experiment_can_switch_a_targets_rule_off_or_leave_it_on():
    target = {"checks": rule(ON_A_DEAD_NODE)}
    for switch, subjects in ((False, []), (True, ["job j1"])):
        checks = {"rules": {"mine": switch}}
        history = story(PLACED, DIES, polls(until=10), target=target, checks=checks)
        assert history.subjects("rules") == subjects


def test_rule_that_cannot_be_evaluated_is_a_doubt():
    history = story(PLACED, checks=rule("jobs[?length(retries) > `1`]"))
    assert (history.status("rules"), history.result.verdict) == ("crashed", "inconclusive")


def test_rule_that_cannot_be_evaluated_does_not_stop_the_other_rules():
    rules = {"broken": {"never": "jobs[?length(retries) > `1`]"}, "fine": {"never": ON_A_DEAD_NODE}}
    history = story(PLACED, DIES, polls(until=10), checks={"rules": rules})
    assert history.signatures == ["rules on cluster: breaks the rule fine"]
    assert len(history.doubts) == 1
    assert "the rule broken" in history.doubts[0]


@pytest.mark.parametrize("seconds", [0, 5])
@pytest.mark.parametrize(
    "never", ["jobs[?state == 'failed']", "length(jobs[?state == 'failed']) > `0`"]
)
def test_rule_sees_a_job_that_ended_during_a_fault_and_is_long_gone(never, seconds):
    fails = at(1, partition("scheduler")) + at(2, both={"j1": "failed"}) + at(3, both={"j1": None})
    history = story(fails, at(9, heal()), polls(until=30), checks=rule(never, seconds))
    assert [(each.check, each.count) for each in history.findings] == [("rules", 1)]
    assert history.judge.persisting() == []


def test_finished_job_is_not_held_against_a_rule_once_its_views_have_caught_up():
    lagging = at(2, controller={"j1": "succeeded"}) + at(3, scheduler={"j1": "succeeded"})
    behind = rule("jobs[?views.scheduler.state == 'running' && state == 'succeeded']")
    assert story(PLACED, lagging, polls(until=30), checks=behind).is_quiet


def test_reads_that_fail_do_not_reset_a_rule():
    flaky = [at(t, reads("controller", "ok" if t % 3 else "failed", "jobs")) for t in range(3, 30)]
    assert story(PLACED, DIES, *flaky, checks=rule(ON_A_DEAD_NODE)).subjects("rules") == ["job j1"]


@pytest.mark.parametrize(
    "never",
    [
        "jobs[?length(runs) > `1`]",
        "jobs[?length(transitions[?state == 'running']) > `1`]",
        "ledger[?finished && node == 'scheduler']",
    ],
)
def test_rule_sees_the_ledger_and_each_jobs_transitions(never):
    once = at(0, submit("j1", fails=True), run_starts("j1"), both={"j1": "running"})
    again = at(2, run_ends("j1"), both={"j1": "pending"}) + at(
        3, run_starts("j1", "second"), both={"j1": "running"}
    )
    settings = {"target": LEDGER, "checks": rule(never, 0)}
    assert story(once, polls(until=5), **settings).is_quiet
    assert story(once, again, polls(until=5), **settings).subjects("rules") == ["job j1"]


@pytest.mark.parametrize(
    ("never", "name"), [("metrics.scheduler.dpeth > `5`", "dpeth"), ("jobs[?attempt]", "attempt")]
)
def test_rule_on_a_key_that_nothing_ever_had_is_a_doubt(never, name):
    assert story(PLACED, at(0, metrics("scheduler", depth=9)), checks=rule(never)).doubts == [
        f"the rule mine looks up '{name}', which nothing in this run had"
    ]
