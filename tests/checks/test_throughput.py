import pytest

from tests.checks.story import OBSERVE, at, kill, polls, story, submit, worker

TARGET = {"observe": OBSERVE | {"workers": OBSERVE["workers"] | {"fields": {"capacity": "slots"}}}}


def told(*moments, at_once, capacity=8, runtime=2, **asked):
    """Six jobs run together, and then 48 more are worked off, so many at a time."""
    first, later = [f"a{n}" for n in range(6)], [f"b{n}" for n in range(48)]
    extra = {"capacity": capacity} if capacity else {}
    moments += (
        at(0, worker("w1", extra=extra), *(submit(each, runtime=2) for each in first)),
        at(0, controller=dict.fromkeys(first, "running")),
        at(2, *(submit(each, runtime=runtime, **asked) for each in later)),
        at(2, controller=dict.fromkeys(first, "succeeded") | dict.fromkeys(later, "pending")),
    )
    for number, job in enumerate(later):
        start = 3 + 2 * (number // at_once)
        moments += (
            at(start, controller={job: "running"}),
            at(start + 2, controller={job: "succeeded"}),
        )
    return story(*moments, polls(until=100), target=TARGET)


def test_backlog_that_is_worked_off_on_a_fraction_of_the_slots_is_a_finding():
    assert told(at_once=1).signatures == [
        "throughput on controllers: far fewer jobs run at once than before"
    ]
    history = told(at_once=4)
    assert (history.is_quiet, history.status("throughput")) == (True, "pass")


def test_views_that_lag_whenever_a_job_ends_do_not_hide_it():
    lags = [
        at(second, scheduler={"b0": "running"}) + at(second + 1, scheduler={"b0": None})
        for second in range(6, 100, 3)
    ]
    assert told(*lags, at_once=1).subjects("throughput") == ["the queue"]


def test_it_is_a_doubt_if_the_slots_are_not_known():
    history = told(at_once=1, capacity=None)
    assert (history.findings, "`capacity`" in history.doubts[0]) == ([], True)


@pytest.mark.parametrize("why", [{"values": {"key": "one"}}, {"runtime": 0.2}, {"capacity": 1}])
def test_other_jobs_and_full_workers_are_not_held_to_the_peak(why):
    assert told(at_once=1, **why).subjects("throughput") == []


def test_tolerated_fault_may_cost_slots():
    assert told(at(2, kill("backup")), at_once=1).is_quiet


def test_job_that_stays_stuck_does_not_hide_it():
    assert told(at(3, scheduler={"a0": "running"}), at_once=1).subjects("throughput")


def test_queue_may_wait_behind_an_older_job_of_another_shape():
    wide = at(1, submit("wide", values={"slots": 8}), controller={"wide": "pending"})
    assert told(wide, at_once=1).subjects("throughput") == []
