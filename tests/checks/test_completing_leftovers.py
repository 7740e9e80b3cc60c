from tests.checks.story import (
    at,
    heal,
    kill,
    leads,
    partition,
    polls,
    row,
    stands_by,
    story,
    worker,
)

COMPLETING = at(0, controller={"j1": "running"}) + at(1, controller={"j1": "completing"})


def test_job_that_stays_completing_is_a_leftover():
    assert story(COMPLETING, polls(until=7)).signatures == [
        "completing-leftovers on controllers: a job stays completing"
    ]


def test_job_that_completes_within_the_grace_is_fine():
    history = story(COMPLETING, at(6, controller={"j1": "succeeded"}), polls(until=30))
    assert history.is_quiet
    assert history.status("completing-leftovers") == "pass"


def test_job_may_stay_completing_while_its_node_is_cut_off():
    assert story(
        COMPLETING, at(2, partition("scheduler")), at(30, heal()), polls(until=34)
    ).is_quiet


def test_leftover_is_found_while_the_old_leader_is_still_down():
    history = story(
        at(1, kill("controller"), leads("backup"), backup={"j1": "completing"}), polls(until=7)
    )
    assert [(each.node, each.subject) for each in history.findings] == [("backup", "job j1")]


def test_last_view_of_a_dead_or_deposed_node_does_not_count():
    for loss in (kill("controller"), stands_by("controller")):
        takeover = at(2, loss, leads("backup"), backup={"j1": "succeeded"})
        assert story(COMPLETING, takeover, polls(until=30)).is_quiet


def test_idle_worker_that_stays_flagged_is_a_leftover():
    history = story(at(1, worker("w1", "completing")), polls(until=7))
    assert history.signatures == [
        "completing-leftovers on controllers: an idle worker stays completing"
    ]
    assert history.subjects("completing-leftovers") == ["worker w1"]


def test_busy_worker_may_stay_flagged():
    flagged = at(1, worker("w1", "completing"))
    assert story(flagged, at(1, both={"j1": row("running", node="w1")}), polls(until=30)).is_quiet
    elsewhere = at(1, both={"j1": row("running", node="w2")})
    assert story(flagged, elsewhere, polls(until=7)).subjects("completing-leftovers") == [
        "worker w1"
    ]


def test_worker_that_is_cleared_within_the_grace_is_fine():
    assert story(at(1, worker("w1", "completing")), at(6, worker("w1")), polls(until=30)).is_quiet
