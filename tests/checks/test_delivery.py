"""A job that a fault reached is judged by what the system promises."""

import pytest

from chaos.history import events as e
from chaos.history.result import Deliveries
from tests.checks.story import (
    LEDGER,
    ask,
    at,
    heal,
    kill,
    partition,
    polls,
    row,
    run_ends,
    run_falls_silent,
    run_starts,
    story,
    submit,
)

STARTS = at(1, submit("j"), run_starts("j"), controller={"j": row("running", attempt="1")})
KILLED = STARTS + at(3, kill("scheduler"), run_falls_silent("j")) + at(4, heal())


def shown(second, state, attempt="2"):
    return at(second, controller={"j": row(state, attempt=attempt)})


def second_run(second):
    starts = at(second, run_starts("j", "second")) + shown(second, "running")
    return starts + at(second + 2, run_ends("j", "second")) + shown(second + 2, "succeeded")


NEVER_FINISHES = KILLED + shown(5, "failed", "1")
RESTARTED = KILLED + second_run(6)
TWICE = STARTS + at(3, partition("scheduler"), run_ends("j")) + at(4, heal()) + second_run(6)
OVERLAPS = STARTS + at(3, partition("scheduler")) + second_run(4) + at(8, run_ends("j"), heal())
SUCCEEDS = STARTS + at(3, run_ends("j")) + shown(3, "succeeded", "1")


def told(*moments, tries=None, **experiment):
    target = LEDGER | ({"kinds": {"plain": {"tries": tries}}} if tries else {})
    return story(*moments, polls(until=40), target=target, **experiment)


@pytest.mark.parametrize(
    ("delivery", "verdicts"),
    [
        ("exactly-once", ["fail", "fail", "pass"]),
        ("at-least-once", ["fail", "pass", "pass"]),
        ("at-most-once", ["pass", "fail", "fail"]),
        ("best-effort", ["pass", "pass", "pass"]),
        (None, ["inconclusive", "inconclusive", "pass"]),
    ],
)
def test_each_promise_has_its_verdicts_and_the_counts_are_the_same(delivery, verdicts):
    promise = {"delivery": delivery} if delivery else {}
    results = [told(each, **promise).result for each in (NEVER_FINISHES, TWICE, RESTARTED)]
    assert [each.verdict for each in results] == verdicts
    assert {finding.check for each in results for finding in each.findings} <= {"delivery"}
    counts = [(1, 0, 0), (0, 1, 0), (0, 0, 0)]
    assert [each.deliveries for each in results] == [Deliveries(delivery, *x) for x in counts]


@pytest.mark.parametrize("moments", [NEVER_FINISHES, TWICE])
def test_doubt_shows_the_line_to_add(moments):
    (doubt,) = told(moments).doubts
    assert "`delivery: at-least-once`" in doubt


def test_experiment_overrides_the_promise_of_its_target():
    target = LEDGER | {"delivery": "at-least-once"}
    assert story(NEVER_FINISHES, polls(20), target=target).result.verdict == "fail"
    assert story(NEVER_FINISHES, polls(20), target=target, delivery="best-effort").is_quiet


def test_job_that_finished_twice_did_not_end_as_asked():
    accounts = told(TWICE, delivery="at-least-once").result.accounts
    assert (accounts.as_asked, accounts.explained) == (0, 1)


@pytest.mark.parametrize("end", ["failed", "cancelled", "lost"])
def test_job_never_finishes_whatever_end_it_is_given(end):
    history = told(KILLED, shown(5, end, "1"), delivery="at-least-once")
    assert history.signatures == ["delivery on controllers: a job never finishes"]


def test_job_that_finished_and_is_shown_failed_has_the_wrong_end():
    cut = STARTS + at(3, partition("scheduler"), run_ends("j")) + at(4, heal())
    history = told(cut, shown(5, "failed", "1"), delivery="at-least-once")
    assert history.signatures == ["delivery on controllers: a job that finished is not shown so"]
    assert history.result.deliveries == Deliveries("at-least-once", 0, 0, 1)


def test_loss_that_the_system_does_not_show_is_a_finding_under_any_promise():
    history = told(KILLED, at(5, controller={"j": None}), delivery="best-effort")
    assert history.subjects("lost-job") == ["job j"]
    assert history.result.deliveries.never_finished == 1


def test_failed_job_has_the_grace_to_be_retried_and_its_backoff_too():
    assert told(NEVER_FINISHES, second_run(8), delivery="at-least-once").is_quiet
    late = NEVER_FINISHES, second_run(20), polls(until=30)
    for backoff, verdict in (1, "fail"), (15, "pass"):
        target = LEDGER | {"kinds": {"plain": {"backoff": backoff}}}
        assert story(*late, target=target, delivery="at-least-once").result.verdict == verdict


def test_job_that_we_cancelled_is_owed_nothing():
    cancelled = at(5, ask("cancel", "j")) + shown(5, "cancelled", "1")
    history = told(KILLED, cancelled, delivery="exactly-once")
    assert (history.is_quiet, history.result.deliveries.never_finished) == (True, 0)


def test_job_may_fail_once_faults_have_used_up_its_tries():
    assert told(NEVER_FINISHES, tries=1, delivery="at-least-once").is_quiet
    assert told(NEVER_FINISHES, tries=2, delivery="at-least-once").subjects("delivery")


def test_retry_that_is_killed_in_a_calm_cluster_uses_up_no_try():
    def retried(*cause):
        retry = at(10, run_starts("j", "second")) + shown(10, "running")
        dies = at(12, run_falls_silent("j", "second"), *cause) + shown(13, "failed")
        waits = shown(5, "pending")
        return told(KILLED, waits, retry, dies, tries=2, delivery="at-least-once")

    assert retried().subjects("delivery") == ["job j"]
    assert retried(kill("scheduler"), heal()).is_quiet


def test_overlap_after_a_fault_is_allowed_where_finishing_twice_is_unless_its_check_is_named():
    assert told(OVERLAPS, delivery="at-least-once").is_quiet
    for experiment in (
        {"delivery": "exactly-once"},
        {},
        {"delivery": "at-least-once", "checks": {"double-run": True}},
        {"delivery": "at-least-once", "expect": {"fail": ["double-run"]}},
    ):
        assert told(OVERLAPS, **experiment).subjects("double-run") == ["job j"]


def test_overlap_that_no_fault_explains_is_a_finding_and_near_a_hazard_a_doubt():
    moments = STARTS, second_run(4), at(8, run_ends("j"))
    assert told(*moments, delivery="at-least-once").subjects("double-run") == ["job j"]
    history = told(*moments, at(3, e.Overloaded(20)), delivery="at-least-once")
    assert history.result.verdict == "inconclusive"


def test_run_after_a_success_is_allowed_only_if_a_fault_came_near_that_success():
    def rerun(fault_at, **experiment):
        restart = at(fault_at, kill("scheduler"), heal())
        return told(SUCCEEDS, restart, second_run(30), delivery="at-least-once", **experiment)

    assert rerun(5).is_quiet
    assert "outcome" in {each.check for each in rerun(25).findings}
    assert rerun(5, checks={"outcome": {"completions": 1}}).subjects("outcome")


def test_last_try_that_finishes_must_be_shown_so():
    last = at(6, run_starts("j", "second")) + shown(6, "running")
    last += at(8, run_ends("j", "second")) + shown(8, "failed")
    assert told(KILLED, last, tries=2, delivery="exactly-once").signatures == [
        "delivery on controllers: a job that finished is not shown so"
    ]


@pytest.mark.parametrize(("retries", "verdict"), [(0, "fail"), (1, "inconclusive")])
def test_try_that_only_a_counter_shows_is_a_doubt(retries, verdict):
    ends = at(5, controller={"j": row("failed", attempt="1", retries=retries)})
    assert told(KILLED, ends, tries=2, delivery="at-least-once").result.verdict == verdict


@pytest.mark.parametrize(("tries", "verdict"), [(1, "inconclusive"), (2, "fail")])
def test_queued_job_that_a_fault_ends_has_not_used_a_try(tries, verdict):
    queued = at(1, submit("j"), controller={"j": "pending"}) + at(3, kill("scheduler"), heal())
    history = told(queued, shown(6, "failed"), tries=tries, delivery="exactly-once")
    assert history.result.verdict == verdict


def test_one_fault_does_not_explain_repeats_that_go_on():
    def repeats(until):
        runs = [
            at(second, run_starts("j", str(second))) + at(second + 2, run_ends("j", str(second)))
            for second in range(6, until, 4)
        ]
        fault = at(4, kill("scheduler"), heal())
        return told(SUCCEEDS, fault, *runs, delivery="at-least-once").subjects("delivery")

    assert (repeats(until=8), repeats(until=36)) == ([], ["job j"])


@pytest.mark.parametrize(("third_at", "found"), [(24, []), (34, ["job j"])])
def test_copies_that_come_together_after_a_slow_recovery_need_one_fault(third_at, found):
    runs = [
        at(second, run_starts("j", str(second))) + at(second + 2, run_ends("j", str(second)))
        for second in (20, third_at)
    ]
    fault = at(4, kill("scheduler"), heal())
    assert told(SUCCEEDS, fault, *runs, delivery="at-least-once").subjects("delivery") == found


def test_fault_long_before_a_job_runs_explains_no_repeat():
    queued = at(1, submit("j"), controller={"j": "held"}) + at(2, kill("scheduler"), heal())
    twice = at(20, run_starts("j")) + shown(20, "running") + at(22, run_ends("j")) + second_run(24)
    assert told(queued, twice, delivery="at-least-once").subjects("delivery") == ["job j"]


@pytest.mark.parametrize(
    "asked",
    [at(1, ask("hold", "j"), ask("release", "j")), at(7, ask("cancel", "j", "refused"))],
    ids=["hold in the queue", "refused cancel"],
)
def test_operation_that_stopped_no_run_excuses_no_repeat(asked):
    queued = at(0, submit("j"), controller={"j": "pending"})
    first = at(5, run_starts("j")) + shown(5, "running", "1")
    lost = at(6, partition("scheduler")) + at(7, run_ends("j")) + at(8, heal())
    history = told(queued, asked, first, lost, second_run(9), delivery="exactly-once")
    assert history.signatures == ["delivery on controllers: a job finishes twice"]
