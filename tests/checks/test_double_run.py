from chaos.history import events as e
from tests.checks.story import (
    LEDGER,
    RESTARTS_ALLOWED,
    at,
    partition,
    polls,
    run_ends,
    run_falls_silent,
    run_starts,
    run_wakes,
    story,
    submit,
)

RUNNING = at(0, submit("j1"), run_starts("j1"), both={"j1": "running"})
OVERLAP = "double-run on scheduler: two runs of a job overlap"


def test_second_run_beside_the_first_is_reported_once_even_under_a_fault():
    again = at(2, partition("scheduler"), run_starts("j1", "second"))
    history = story(RUNNING, again, polls(until=9), target=LEDGER)
    assert [(each.signature, each.count) for each in history.findings] == [(OVERLAP, 1)]


def test_rerun_after_the_first_ended_or_was_killed_is_fine():
    for end in (run_ends("j1"), run_falls_silent("j1")):
        history = story(
            RUNNING,
            at(2, end, run_starts("j1", "second")),
            polls(9),
            target=LEDGER,
            checks=RESTARTS_ALLOWED,
        )
        assert history.is_quiet
        assert history.status("double-run") == "pass"


def test_frozen_run_that_wakes_after_its_replacement_finished_overlaps_it():
    history = story(
        RUNNING,
        at(2, run_falls_silent("j1"), run_starts("j1", "second")),
        at(4, run_ends("j1", "second"), both={"j1": "succeeded"}),
        at(9, run_wakes("j1")),
        target=LEDGER,
        checks=RESTARTS_ALLOWED,
    )
    assert history.signatures == [OVERLAP]


def test_runs_of_different_jobs_may_overlap():
    other = at(1, submit("j2"), run_starts("j2"), both={"j2": "running"})
    assert story(RUNNING, other, polls(until=9), target=LEDGER).is_quiet


def test_target_may_limit_how_often_a_job_starts():
    moments = (
        RUNNING,
        at(2, run_ends("j1"), both={"j1": "succeeded"}),
        at(9, run_starts("j1", "second")),
    )

    def limited(starts):
        return story(*moments, target=LEDGER, checks={"double-run": {"at_most": starts}})

    assert limited(2).status("double-run") == "pass"
    assert "double-run on scheduler: a job starts too many times" in limited(1).signatures


def test_run_that_two_nodes_both_report_started_once():
    twice = at(1, run_starts("j1"))
    assert story(RUNNING, twice, target=LEDGER, checks={"double-run": {"at_most": 1}}).is_quiet


def test_ledger_may_name_a_job_by_its_id():
    def started(mark, moment):
        entries = [
            e.Entry(kind, "j1", mark, "w1", at) for kind, at in (("start", moment), ("beat", 9))
        ]
        return e.LedgerPoll(entries=entries)

    history = story(
        at(0, submit("j1"), started("a", 1), started("b", 2)),
        target=LEDGER,
        checks=RESTARTS_ALLOWED,
    )
    assert [each.summary for each in history.findings] == [
        "job j1 (chaos-1) started on w1 while it was still running on w1"
    ]


def test_with_no_ledger_the_check_does_not_apply():
    assert story(polls(until=1)).result.checks["double-run"].note == "needs a ledger"
