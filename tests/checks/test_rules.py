from tests.checks.story import at, metrics, partition, polls, reads, row, story, worker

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
    assert (history.passes, history.status("rules")) == (True, "pass")


def test_rule_counts_only_calm_time():
    cut = at(1, partition("scheduler"))
    for seconds in (0, 5):
        assert story(PLACED, cut, DIES, polls(30), checks=rule(ON_A_DEAD_NODE, seconds)).passes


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
