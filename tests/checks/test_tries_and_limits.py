"""Retries, the waits between them, and time limits."""

import pytest

from chaos.history import events as e
from tests.checks.story import (
    LEDGER,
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


def failing_runs(*starts, end=None):
    """Each run takes a second, and the job waits after it."""
    moments = at(0, submit("j", fails=True, runtime=1))
    for retries, second in enumerate(starts):
        running, after = row("running", retries=retries), row("pending", retries=retries + 1)
        moments += at(second, run_starts("j", str(second)), controller={"j": running})
        moments += at(second + 1, run_ends("j", str(second)), controller={"j": after})
    if end:
        moments += at(starts[-1] + 1, controller={"j": row(end, retries=len(starts))})
    return moments


def told(*moments, until=40, ledger=True, ends=True, **plain):
    target = (LEDGER if ledger else {}) | {"kinds": {"plain": plain}}
    return story(*moments, polls(until), target=target, ends=ends, delivery="at-least-once")


@pytest.mark.parametrize("ledger", [True, False])
def test_more_runs_than_tries_are_a_finding(ledger):
    allowed = told(failing_runs(1, 4, 7, end="failed"), tries=3, ledger=ledger)
    assert (allowed.is_quiet, allowed.status("tries")) == (True, "pass")
    history = told(failing_runs(1, 4, 7, 10, end="failed"), tries=3, ledger=ledger)
    assert history.signatures == ["tries on controllers: a job is tried too many times"]


def test_run_that_a_fault_made_necessary_is_no_try_too_many():
    fault = at(5, kill("scheduler"), heal())
    assert told(failing_runs(1, 4, 7, 10, end="failed"), fault, tries=3).is_quiet
    assert told(failing_runs(1, 4, 7, 10, 13, end="failed"), fault, tries=3).subjects("tries")


def test_one_hazard_does_not_explain_retries_that_go_on():
    overload = at(5, e.Overloaded(20))
    assert told(failing_runs(1, 4, 7, end="failed"), overload, tries=2).findings == []
    assert told(failing_runs(*range(1, 40, 3)), overload, tries=2).subjects("tries") == ["job j"]


@pytest.mark.parametrize("plain", [{"tries": 3}, {}])
def test_no_settle_waits_for_a_job_that_is_retried_for_ever(plain):
    settle = at(2, e.SettleBegan())
    history = told(failing_runs(*range(1, 39, 3))[:-1], settle, until=37, ends=False, **plain)
    assert not any("job j" in each for each in history.awaited)


def test_retries_with_no_stated_end_are_a_doubt_that_shows_the_line_to_add():
    history = told(failing_runs(*range(1, 39, 3))[:-1], until=37)
    (doubt,) = history.doubts
    assert (history.findings, history.loose_ends) == ([], [])
    assert "is still being retried" in doubt
    assert "kinds: {plain: {tries: 3}}" in doubt


def test_wait_for_a_retry_is_judged_by_the_backoff():
    assert told(failing_runs(1, 25, end="failed"), backoff=20).is_quiet
    lost_timer = told(failing_runs(1), backoff=20)
    assert lost_timer.signatures == ["progress on controllers: a job is not tried again"]


def test_long_wait_for_a_retry_is_only_a_doubt_if_no_backoff_is_stated():
    assert told(failing_runs(1, 10, end="failed")).is_quiet
    history = told(failing_runs(1))
    assert history.findings == []
    assert "kinds: {plain: {backoff: 10s}}" in history.doubts[0]


def limited(second, state, *, runtime=30, ledger=True):
    starts = at(1, submit("j", runtime=runtime), run_starts("j"), controller={"j": "running"})
    ends = run_ends("j") if state == "succeeded" else run_falls_silent("j")
    return told(starts, at(second, ends, controller={"j": state}), ledger=ledger, time_limit=10)


@pytest.mark.parametrize("ledger", [True, False])
@pytest.mark.parametrize("state", ["failed", "cancelled"])
def test_job_that_its_time_limit_ends_has_ended_as_asked(state, ledger):
    history = limited(13, state, ledger=ledger)
    assert (history.result.verdict, history.status("time-limit")) == ("pass", "pass")
    assert (history.result.accounts.as_asked, history.result.deliveries.never_finished) == (1, 0)


@pytest.mark.parametrize("ledger", [True, False])
def test_run_that_outlasts_its_time_limit_is_a_finding(ledger):
    history = limited(31, "succeeded", ledger=ledger)
    assert history.signatures == ["time-limit on controllers: a run outlasts its time limit"]


def test_time_limit_excuses_no_early_failure_and_no_short_job():
    assert limited(5, "failed").subjects("continuity") == ["job j"]
    assert limited(4, "failed", runtime=5).subjects("continuity") == ["job j"]


def test_limit_that_was_only_ever_outrun_within_the_grace_is_a_doubt():
    (doubt,) = limited(15, "succeeded", runtime=14).doubts
    assert doubt.startswith("no time limit was seen to end a run")


def test_time_in_the_queue_does_not_count_towards_the_limit():
    queued = at(0, submit("j", runtime=30), controller={"j": "held"})
    runs = at(9, run_starts("j"), controller={"j": "running"})
    ends = at(11, run_falls_silent("j"), controller={"j": "failed"})
    assert told(queued, runs, ends, time_limit=10).subjects("continuity") == ["job j"]


def test_stall_does_not_make_a_failure_look_like_a_time_limit():
    def stall(world):
        world.now += 2.5
        world.record(e.Stalled(seconds=2.5, why="the harness did not run"))

    runs = at(1, submit("j", runtime=3), run_starts("j"), controller={"j": "running"})
    ends = at(4, stall, run_ends("j"), controller={"j": "failed"})
    assert told(runs, ends, time_limit=5.5).result.verdict == "inconclusive"


@pytest.mark.parametrize("meanwhile", [None, "running", "pending"])
def test_backoff_holds_however_the_job_is_shown_between_its_tries(meanwhile):
    first = at(1, submit("j", runtime=3), run_starts("j"), controller={"j": "running"})
    killed = at(3, kill("scheduler"), run_falls_silent("j"), heal())
    waits = at(5, controller={"j": meanwhile})
    second = at(20, run_starts("j", "2"), controller={"j": "running"})
    ends = at(23, run_ends("j", "2"), controller={"j": "succeeded"})
    moments = first, killed, waits, second, ends
    assert told(*moments, tries=3, backoff=20).is_quiet
    assert told(*moments, tries=3, backoff=1).findings


def test_fault_that_was_over_before_the_job_was_submitted_excuses_no_try():
    def a_moment_later(world):
        world.now += 0.1

    before = at(
        1, partition("scheduler"), heal(), a_moment_later, submit("j", fails=True, runtime=1)
    )
    runs = failing_runs(1, 4, 7, end="failed")[1:]
    assert told(before, runs, tries=2).subjects("tries") == ["job j"]
