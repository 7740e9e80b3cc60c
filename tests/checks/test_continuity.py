import pytest

from chaos.history import events as e
from tests.checks.story import (
    LEDGER,
    OBSERVE,
    OWNERS,
    ask,
    at,
    exits,
    heal,
    kill,
    leads,
    partition,
    polls,
    row,
    run_ends,
    run_falls_silent,
    run_starts,
    story,
    submit,
    worker,
)

TWO_WORKERS = {
    "nodes": {
        "controller": {"groups": ["controllers"]},
        "backup": {"groups": ["controllers"]},
        "scheduler": {},
        "spare": {},
    }
}
RUNNING = at(0, submit("j1"), controller={"j1": row("running", node="scheduler", attempt="1")})
FAILOVER = at(1, kill("controller"), leads("backup"), backup={"j1": row("running", attempt="1")})
BLACKOUT = at(1, kill("controller"), kill("backup")) + at(4, heal(), leads("controller"))
RESTARTED = at(5, controller={"j1": row("running", attempt="2")})


def reasons(*moments, target=TWO_WORKERS, **experiment):
    history = story(*moments, polls(until=20), target=target, **experiment)
    prefix = "continuity on controllers: a job that no fault touched "
    return [each.removeprefix(prefix) for each in history.signatures if each.startswith(prefix)]


@pytest.mark.parametrize(
    ("end", "reason"),
    [("failed", "fails"), ("lost", "is lost"), ("cancelled", "is cancelled unasked")],
)
def test_job_must_end_as_asked_with_no_fault_or_through_a_failover(end, reason):
    assert reasons(RUNNING, at(2, controller={"j1": end})) == [reason]
    assert reasons(RUNNING, FAILOVER, at(2, backup={"j1": end})) == [reason]
    assert reasons(RUNNING, BLACKOUT, at(5, controller={"j1": end})) == [reason]


def test_job_may_fail_if_told_to_and_end_in_any_way_if_cancelled():
    assert reasons(at(0, submit("j1", fails=True), controller={"j1": "failed"})) == []
    for end in ("cancelled", "failed", "lost"):
        assert reasons(RUNNING, at(2, ask("cancel", "j1"), controller={"j1": end})) == []


@pytest.mark.parametrize(
    "touch",
    [
        [kill("scheduler"), heal()],
        [partition("controller", others=["scheduler"]), heal()],
        [exits("scheduler", 1)],
        [ask("requeue", "j1")],
    ],
)
def test_job_that_a_fault_touched_may_end_in_any_way(touch):
    assert reasons(RUNNING, at(1, *touch), at(5, controller={"j1": "failed"})) == []


def test_fault_on_another_worker_touches_only_jobs_whose_worker_is_not_known():
    elsewhere, fails = at(1, kill("spare"), heal()), at(5, controller={"j1": "failed"})
    assert reasons(RUNNING, elsewhere, fails) == ["fails"]
    assert reasons(at(0, submit("j1"), controller={"j1": "running"}), elsewhere, fails) == []


@pytest.mark.parametrize(("victim", "expected"), [("scheduler", []), ("spare", ["is restarted"])])
def test_a_fault_touches_a_job_that_was_given_up_as_never_sent(victim, expected):
    sent = at(0, submit("j1", "unknown")) + at(12, kill(victim)) + at(13, heal())
    runs = at(14, run_starts("j1"), controller={"j1": "running"})
    again = at(16, run_falls_silent("j1"), run_starts("j1", "second"))
    assert reasons(sent, runs, again, target=TWO_WORKERS | LEDGER) == expected


def test_fault_before_or_after_a_jobs_life_does_not_touch_it():
    before = at(0, kill("scheduler"), heal()) + at(3, submit("j1"), controller={"j1": "lost"})
    assert reasons(before, at(4, kill("scheduler"), heal())) == ["is lost"]


def test_job_must_not_be_restarted_by_a_tolerated_failover():
    again = at(2, backup={"j1": row("running", attempt="2")})
    assert reasons(RUNNING, FAILOVER, again) == ["is restarted"]


def test_job_may_be_restarted_after_an_outage_longer_than_the_target_rides_out():
    assert reasons(RUNNING, BLACKOUT, RESTARTED) == []
    assert reasons(RUNNING, BLACKOUT, RESTARTED, checks={"continuity": {"outage": 2}}) == []
    assert reasons(RUNNING, BLACKOUT, RESTARTED, checks={"continuity": {"outage": 9}}) == [
        "is restarted"
    ]


def test_attempt_may_fail_in_an_outage_if_the_job_is_retried():
    retried = at(5, controller={"j1": row("failed", attempt="1")}) + at(
        7, controller={"j1": row("succeeded", attempt="2")}
    )
    assert reasons(RUNNING, BLACKOUT, retried) == []


def test_job_may_be_restarted_after_its_owner_was_away_or_by_our_hold():
    assert (
        reasons(
            at(0, backup={}),
            RUNNING,
            at(1, kill("controller")),
            at(4, heal()),
            RESTARTED,
            target=OWNERS,
        )
        == []
    )
    assert reasons(RUNNING, at(1, ask("hold", "j1")), RESTARTED) == []


def test_ledger_shows_a_restart_that_the_scheduler_does_not():
    def restarted(how, **asked):
        first = at(0, submit("j1", **asked), run_starts("j1"), controller={"j1": "running"})
        return reasons(first, at(3, how("j1"), run_starts("j1", "second")), target=LEDGER)

    assert restarted(run_falls_silent) == restarted(run_ends) == ["is restarted"]
    assert restarted(run_falls_silent, fails=True) == ["is restarted"]
    assert restarted(run_ends, fails=True) == []


def test_with_no_attempts_a_return_to_the_queue_is_a_restart_unless_a_replica_may_lag():
    def requeued_at(second):
        moments = at(0, submit("j1"), controller={"j1": "running"}) + at(
            second, controller={"j1": "pending"}
        )
        return reasons(moments, checks={"state-regression": {"grace": 3}})

    assert (requeued_at(1), requeued_at(5)) == ([], ["is restarted"])


def test_job_that_fails_on_an_overloaded_machine_is_a_doubt():
    history = story(RUNNING, at(1, e.Overloaded(20)), at(2, controller={"j1": "failed"}), polls(9))
    assert (history.signatures, history.result.verdict) == ([], "inconclusive")


def test_to_cut_one_worker_off_does_not_touch_the_others_unless_they_are_linked():
    def blamed(others, target=TWO_WORKERS):
        cut = at(0, worker("spare")) + at(1, partition("spare", others=others), heal())
        return reasons(RUNNING, cut, at(3, controller={"j1": "failed"}), target=target)

    everyone = ["controller", "backup", "scheduler"]
    relayed = {"scheduler": {"local": {"command": ["work", "${peer.spare.rpc}"]}}}
    assert blamed(everyone) == ["fails"]
    assert blamed(["scheduler"]) == []
    assert blamed(everyone, {"nodes": TWO_WORKERS["nodes"] | relayed}) == []


def test_job_that_was_told_to_fail_must_get_to_run_first():
    told, failed = at(0, submit("j1", fails=True)), at(2, controller={"j1": "failed"})
    assert reasons(told, failed, target=LEDGER) == ["fails"]
    assert reasons(told, at(1, run_starts("j1"), run_ends("j1")), failed, target=LEDGER) == []


def test_restarted_worker_that_is_still_listed_up_touches_jobs_until_one_runs_on_it():
    unasked = {topic: OBSERVE[topic] | {"nodes": "controllers"} for topic in ("leader", "jobs")}
    target = {"observe": unasked | {"workers": OBSERVE["workers"]}} | LEDGER
    restart = at(0, worker("scheduler")) + at(1, kill("scheduler"), heal())
    proof = at(3, submit("j0"), run_starts("j0"), run_ends("j0"), controller={"j0": "succeeded"})
    fails = at(5, submit("j1"), controller={"j1": row("failed", node="scheduler")})
    assert reasons(restart, fails, target=target) == []
    assert reasons(restart, proof, fails, target=target) == ["fails"]


def test_rerun_after_a_fault_just_past_the_end_is_left_to_delivery():
    first = at(0, submit("j1"), run_starts("j1"), controller={"j1": "running"})
    ended = at(2, run_ends("j1"), controller={"j1": "succeeded"})
    again = at(4, kill("scheduler"), heal()) + at(6, run_starts("j1", "2"), run_ends("j1", "2"))
    history = story(first, ended, again, polls(until=20), target=LEDGER, delivery="exactly-once")
    assert {each.check for each in history.findings} & {"delivery", "continuity"} == {"delivery"}
