import pytest

from chaos.history import events as e
from tests.checks.story import (
    LEDGER,
    OWNERS,
    RESTARTS_ALLOWED,
    ask,
    at,
    kill,
    leads,
    polls,
    reads,
    row,
    run_ends,
    run_starts,
    story,
    submit,
)

QUEUED = at(0, submit("j1"), controller={"j1": "pending"})


def test_cluster_that_stays_leaderless_makes_no_progress():
    assert story(at(1, leads()), polls(until=7)).signatures == ["progress on cluster: no leader"]


def test_takeover_must_happen_while_the_tolerated_fault_is_in_force():
    killed = at(1, kill("controller"))
    assert story(killed, polls(until=7)).signatures == ["progress on cluster: no leader"]
    assert story(killed, at(5, leads("backup"), backup={}), polls(until=30)).is_quiet


def test_no_leader_is_needed_under_a_fault_that_is_not_tolerated():
    assert story(at(1, kill("controller"), kill("backup")), polls(until=30)).is_quiet


def test_answer_that_we_cannot_read_is_a_doubt_and_not_a_missing_leader():
    history = story(at(1, reads("controller", "unreadable", "leader")), polls(until=30))
    assert (history.signatures, history.result.verdict) == ([], "inconclusive")


def test_job_that_stays_pending_in_an_idle_cluster_is_a_standstill():
    history = story(QUEUED, polls(until=30))
    assert [(each.signature, each.count) for each in history.findings] == [
        ("progress on controllers: a job stays pending", 1)
    ]


def test_job_may_queue_while_earlier_ones_finish():
    ahead = {f"k{t}": t for t in range(2, 20, 3)}
    others = [at(0, submit(job)) + at(t, controller={job: "succeeded"}) for job, t in ahead.items()]
    listed = at(0, controller=dict.fromkeys(ahead, "pending"))
    assert story(*others, listed, QUEUED, polls(until=20)).is_quiet
    assert story(*others, listed, QUEUED, polls(until=25)).subjects("progress") == ["job j1"]


def later_jobs(seconds, **where):
    node = where.get("node", "controller")
    return [at(t, submit(f"k{t}", **where), **{node: {f"k{t}": "succeeded"}}) for t in seconds]


@pytest.mark.parametrize("later", [[20], [20, 22, 24, 26, 28], [2, 4, 6, 8, 30]])
def test_wait_that_has_been_reported_is_not_found_again_when_other_jobs_move(later):
    history = story(QUEUED, *later_jobs(later), polls(until=50))
    assert [(each.count, each.cleared_at) for each in history.findings] == [(1, None)]


def test_job_that_waits_while_later_ones_keep_starting_is_starved():
    assert story(QUEUED, *later_jobs([2, 4, 6, 8])).signatures == [
        "progress on controllers: a job waits while later ones start"
    ]


def test_job_may_be_overtaken_for_less_than_the_grace():
    starts = at(7, controller={"j1": "running"})
    assert story(QUEUED, *later_jobs([2, 4, 6]), starts, *later_jobs([8, 10, 12])).is_quiet


def test_one_overtaking_at_the_end_of_a_long_wait_is_fine():
    long_job = at(0, submit("long", runtime=60), both={"long": "running"})
    assert story(long_job, QUEUED, *later_jobs([40]), polls(until=50)).is_quiet


def test_jobs_of_another_owner_do_not_overtake():
    elsewhere = later_jobs(range(2, 20, 2), node="backup")
    assert story(at(0, backup={}), QUEUED, *elsewhere, target=OWNERS).is_quiet


def test_slots_that_others_hold_are_no_standstill():
    theirs = at(0, controller={"theirs": "running"}) + at(20, controller={"theirs": "succeeded"})
    assert story(QUEUED, theirs, polls(until=23)).is_quiet
    assert story(QUEUED, theirs, polls(until=27)).subjects("progress") == ["job j1"]


def laps(count, *each_lap):
    return [
        at(2 * n + 1, *(happen("j1", n) for happen in each_lap), controller={"j1": "running"})
        + at(2 * n + 2, controller={"j1": row("pending", retries=n + 1)})
        for n in range(count)
    ]


def test_job_that_changes_state_for_ever_never_runs():
    for target in (LEDGER, None):
        history = story(QUEUED, *laps(5), target=target, checks=RESTARTS_ALLOWED)
        assert history.signatures == [
            "progress on controllers: a job keeps going back to the queue"
        ]


def test_job_may_be_requeued_twice_or_retried_after_each_finished_run():
    assert story(QUEUED, *laps(2), target=LEDGER).is_quiet
    failing = at(0, submit("j1", fails=True), controller={"j1": "pending"})
    assert story(failing, *laps(9, run_starts, run_ends), target=LEDGER).is_quiet
    assert story(failing, *laps(9)).is_quiet


def test_waiving_another_check_does_not_silence_this_one_for_the_job():
    stuck = at(0, scheduler={"j1": "running"})
    waiver = [{"check": "stuck-running", "match": "*", "reason": "Known"}]
    result = story(QUEUED, stuck, polls(until=30), waivers=waiver).result
    assert [each.check for each in result.violations] == ["progress"]


def test_job_may_queue_behind_a_long_one():
    long_job = at(0, submit("long", runtime=60), both={"long": "running"})
    assert story(QUEUED, long_job, polls(until=50)).is_quiet


def test_job_that_we_hold_is_not_waiting_but_one_that_the_scheduler_holds_is():
    held = at(2, controller={"j1": "held"})
    assert story(QUEUED, at(1, ask("hold", "j1")), held, polls(until=30)).is_quiet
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
        return story(probe, polls(until=30), checks=RESTARTS_ALLOWED)

    assert settle("succeeded").is_quiet
    assert settle("failed").signatures == ["progress on controllers: a fresh job does not succeed"]


def test_fresh_job_that_is_lost_is_no_standstill():
    history = story(at(1, e.SettleBegan(), submit("p", probe=True)), polls(until=30))
    assert history.signatures == ["lost-job on controllers: an acknowledged job is gone"]
