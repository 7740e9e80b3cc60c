from chaos.history import events as e
from chaos.history import jobs
from chaos.history.result import Accounts
from chaos.report.wording.accounting import account_of_jobs, what_it_cannot_show
from tests.checks.story import (
    FORGETS,
    LEDGER,
    ask,
    at,
    heal,
    kill,
    polls,
    rebuild,
    row,
    run_ends,
    run_starts,
    story,
    submit,
)

MIXED = (
    at(0, submit("fine"), submit("told", fails=True), submit("stopped"), submit("wrong"))
    + at(
        0,
        submit("no", "refused"),
        submit("maybe", "unknown"),
        e.Withheld("no node could take them"),
    )
    + at(
        1,
        ask("cancel", "stopped"),
        both={"fine": "succeeded", "told": "failed", "stopped": "cancelled", "wrong": "failed"},
    )
    + at(2, submit("hit"), both={"hit": "running"})
    + at(3, kill("scheduler"), heal(), both={"hit": "lost"})
    + polls(until=6)
)


def test_each_job_is_counted_in_one_place():
    result = story(MIXED).result
    assert result.accounts == Accounts(
        7, 3, 1, 1, 1, {"got no clear answer to the submit": 1}, {"no node could take them": 1}
    )
    assert account_of_jobs(result) == [
        "7 submitted: 3 ended as asked, 1 explained by a fault, 1 in findings, 1 refused, "
        "1 not judged",
        "2 never finished, repeats not seen, 0 shown with the wrong end (delivery: not stated)",
        "not judged: 1 got no clear answer to the submit",
        "not submitted: 1, as no node could take them",
    ]


def test_job_that_outruns_its_cancel_did_not_end_as_asked():
    history = story(
        at(0, submit("j1", runtime=3), run_starts("j1"), both={"j1": "running"}),
        at(2, ask("cancel", "j1"), both={"j1": "cancelled"}),
        at(3, run_ends("j1")),
        polls(until=9),
        target=LEDGER,
    )
    assert history.is_quiet
    assert history.result.accounts.not_judged == {
        "ran to the end despite a cancel, which had too little calm time": 1
    }


def test_sums_outlast_a_rebuild_and_the_horizon(monkeypatch):
    whole = story(MIXED).result.accounts
    assert story(MIXED, at(7, rebuild())).result.accounts == whole
    monkeypatch.setattr(jobs, "HORIZON", 1)
    assert story(MIXED).result.accounts == whole


def test_retried_job_is_counted_once_by_its_last_end():
    history = story(
        at(0, submit("j1"), kill("scheduler"), heal(), both={"j1": row("failed", attempt="1")}),
        at(4, both={"j1": row("succeeded", attempt="2")}),
    )
    assert history.result.accounts == Accounts(submitted=1, as_asked=1)
    assert history.result.coverage.jobs == {"accepted": 1, "succeeded": 1}


def test_job_that_has_not_ended_is_no_pass():
    result = story(
        at(0, submit("j1"), submit("j2"), both={"j1": "running", "j2": "running"})
    ).result
    assert result.doubts == ["job j1 (chaos-1) and 1 more had not ended when we stopped looking"]


def test_wrong_end_that_no_check_ruled_on_is_not_called_explained():
    accounts = story(MIXED, checks={"continuity": False}).result.accounts
    assert accounts.not_judged["ended failed, which no check ruled on"] == 1


def test_job_that_a_forgetful_target_never_shows_is_not_judged():
    result = story(at(0, submit("j1")), polls(until=3), target=FORGETS).result
    assert result.accounts.not_judged == {"left the list unseen, with no ledger to ask": 1}


def test_result_says_what_the_target_cannot_show():
    assert "double runs or jobs that never ran (needs a ledger)" in what_it_cannot_show(
        story().result
    )
    assert "double runs" not in what_it_cannot_show(story(target=LEDGER).result)


def test_job_that_got_through_a_refusal_or_ended_with_no_run_is_not_judged():
    history = story(
        at(0, submit("sly", "refused"), run_starts("sly"), run_ends("sly"), submit("queued")),
        at(1, kill("scheduler"), heal(), controller={"queued": "failed"}),
        at(1, controller={"sly": row("succeeded", name="chaos-1")}),
        polls(until=9),
        target=LEDGER,
        delivery="best-effort",
    )
    assert history.result.accounts.not_judged == {
        "got through though the submit was refused": 1,
        "ended failed amid faults, with no run": 1,
    }
