import pytest

from tests.checks.story import at, kill, row, story, submit

RETRIED = at(0, controller={"j1": row("running", retries=2)})


def test_replacement_with_fewer_retries_has_lost_its_history():
    history = story(RETRIED, at(3, controller={"j1": row("pending", retries=0)}))
    assert history.signatures == ["lineage on controllers: a job's retries fall"]
    assert history.findings[0].summary == "the retries of job j1 fell from 2 to 0 at controller"


def test_history_is_remembered_after_the_job_was_written_off():
    history = story(
        RETRIED,
        at(1, controller={"j1": row("lost", retries=2)}),
        at(9, controller={"j1": row("pending", retries=1)}),
    )
    assert history.subjects("lineage") == ["job j1"]


def test_retries_may_stay_or_rise():
    for retries in (2, 3):
        history = story(RETRIED, at(3, controller={"j1": row("pending", retries=retries)}))
        assert (history.is_quiet, history.status("lineage")) == (True, "pass")


def test_missing_count_or_a_followers_old_one_is_no_fall():
    assert story(RETRIED, at(3, controller={"j1": "pending"})).is_quiet
    assert story(RETRIED, at(3, scheduler={"j1": row("running", retries=0)})).is_quiet


def test_with_no_retry_the_check_is_not_exercised():
    history = story(at(0, controller={"j1": row("running", retries=0)}))
    assert history.status("lineage") == "not exercised"


@pytest.mark.parametrize(
    ("through_faults", "victim", "found"),
    [(True, "scheduler", ["job j1"]), (False, "scheduler", []), (False, "backup", ["job j1"])],
)
def test_a_system_may_count_afresh_after_a_fault_on_the_worker(through_faults, victim, found):
    history = story(
        at(0, submit("j1"), controller={"j1": row("running", retries=2, node="scheduler")}),
        at(1, kill(victim)),
        at(3, controller={"j1": row("pending", retries=0)}),
        checks={"lineage": {"through_faults": through_faults}},
    )
    assert history.subjects("lineage") == found
