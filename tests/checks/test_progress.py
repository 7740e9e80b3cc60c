from chaos.history import events as e
from tests.checks.story import ask, at, kill, leads, polls, reads, story, submit

QUEUED = at(0, submit("j1"), controller={"j1": "pending"})


def test_cluster_that_stays_leaderless_makes_no_progress():
    assert story(at(1, leads()), polls(until=7)).signatures == ["progress on cluster: no leader"]


def test_takeover_must_happen_while_the_tolerated_fault_is_in_force():
    killed = at(1, kill("controller"))
    assert story(killed, polls(until=7)).signatures == ["progress on cluster: no leader"]
    assert story(killed, at(5, leads("backup"), backup={}), polls(until=30)).passes


def test_no_leader_is_needed_under_a_fault_that_is_not_tolerated():
    assert story(at(1, kill("controller"), kill("backup")), polls(until=30)).passes


def test_answer_that_we_cannot_read_is_a_doubt_and_not_a_missing_leader():
    history = story(at(1, reads("controller", "unreadable", "leader")), polls(until=30))
    assert (history.signatures, history.result.verdict) == ([], "inconclusive")


def test_job_that_stays_pending_in_an_idle_cluster_is_a_standstill():
    history = story(QUEUED, polls(until=30))
    assert [(each.signature, each.count) for each in history.findings] == [
        ("progress on controllers: a job stays pending", 1)
    ]


def test_job_may_queue_while_others_finish():
    others = [at(t, submit(f"k{t}"), controller={f"k{t}": "succeeded"}) for t in range(2, 20, 3)]
    assert story(QUEUED, *others, polls(until=20)).passes
    assert story(QUEUED, *others, polls(until=25)).subjects("progress") == ["job j1"]


def test_job_may_queue_behind_a_long_one():
    long_job = at(0, submit("long", runtime=60), both={"long": "running"})
    assert story(QUEUED, long_job, polls(until=50)).passes


def test_job_that_we_hold_is_not_waiting_but_one_that_the_scheduler_holds_is():
    held = at(2, controller={"j1": "held"})
    assert story(QUEUED, at(1, ask("hold", "j1")), held, polls(until=30)).passes
    assert story(QUEUED, held, polls(until=30)).signatures == [
        "progress on controllers: a job stays held"
    ]


def test_cluster_that_refuses_every_fresh_job_makes_no_progress():
    history = story(at(1, e.SettleBegan(), submit("p", "refused", probe=True)), polls(until=8))
    assert [each.summary for each in history.findings] == [
        "a fresh job is not accepted: queue is closed"
    ]


def test_fresh_job_must_succeed_and_not_just_finish():
    def settle(outcome):
        probe = at(1, e.SettleBegan(), submit("p", probe=True), controller={"p": outcome})
        return story(probe, polls(until=30))

    assert settle("succeeded").passes
    assert settle("failed").signatures == ["progress on controllers: a fresh job does not succeed"]


def test_fresh_job_that_is_lost_is_no_standstill():
    history = story(at(1, e.SettleBegan(), submit("p", probe=True)), polls(until=30))
    assert history.signatures == ["lost-job on controllers: an acknowledged job is gone"]
