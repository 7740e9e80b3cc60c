import pytest

from tests.checks.story import (
    LEDGER,
    OBSERVE,
    ask,
    at,
    polls,
    row,
    run_ends,
    run_starts,
    story,
    submit,
    worker,
)

WORKERS = OBSERVE["workers"] | {"fields": {"capacity": "slots"}}
TARGET = {"observe": OBSERVE | {"workers": WORKERS}}
THREE = dict.fromkeys(["j1", "j2", "j3"], row("running", node="w1"))


def full(capacity=2, **holds):
    return worker("w1", extra={"capacity": capacity}, **holds)


@pytest.mark.parametrize(
    "cluster",
    [
        at(0, full(allocated=2.5)),
        at(0, full("2", jobs=["j1", "j2", "j3"])),
        at(0, full(), both=THREE),
    ],
)
def test_worker_that_holds_more_than_its_capacity_is_over_committed(cluster):
    assert story(cluster, polls(until=7), target=TARGET).signatures == [
        "over-commit on controllers: a worker holds more than its capacity"
    ]


def test_worker_may_be_full_or_over_for_a_moment():
    history = story(at(0, full(allocated=3)), at(4, full(allocated=2)), polls(30), target=TARGET)
    assert (history.is_quiet, history.status("over-commit")) == (True, "pass")


def test_jobs_are_not_counted_where_the_capacity_is_of_an_amount():
    assert story(at(0, full(allocated=1.5), both=THREE), polls(30), target=TARGET).is_quiet


def test_capacity_that_is_no_number_is_no_occasion():
    history = story(at(0, full("large", allocated=3)), polls(until=30), target=TARGET)
    assert history.status("over-commit") == "not exercised"


def burst(*moments, seconds, capacity=2, ledger=False):
    """Three jobs on a worker for that long, with no grace set."""
    begins = at(1, *map(submit, THREE), *map(run_starts, THREE), full(capacity), both=THREE)
    ends = at(1 + seconds, *map(run_ends, THREE), both=dict.fromkeys(THREE, "succeeded"))
    target = TARGET | {"checks": {}} | (LEDGER if ledger else {})
    return story(*moments, begins, ends, polls(until=20), target=target).subjects("over-commit")


@pytest.mark.parametrize(("seconds", "ledger"), [(5, False), (3, True)])
def test_too_many_jobs_at_work_need_not_outlast_the_time_for_shedding(seconds, ledger):
    assert burst(seconds=seconds, ledger=ledger) == ["worker w1"]
    assert burst(seconds=seconds, ledger=ledger, capacity=3) == []


def test_worker_has_the_time_to_shed_a_cancelled_job_or_what_no_longer_fits():
    assert burst(at(2, ask("cancel", "j1")), seconds=6) == []
    assert burst(at(0, full(3)), seconds=6, ledger=True) == []


@pytest.mark.parametrize("unit", [1, 1000])
def test_books_that_lag_are_no_finding_in_any_unit(unit):
    def holds(amount):
        return full(0.75 * unit, allocated=amount * unit)

    begins = at(1, *map(submit, THREE), *map(run_starts, THREE), holds(0.75), both=THREE)
    swap = at(5, run_ends("j1"), submit("j4"), run_starts("j4"), holds(1))
    shown = at(5, both={"j1": "succeeded", "j4": row("running", node="w1")})
    target = TARGET | {"checks": {}} | LEDGER
    history = story(begins, swap, shown, at(8, holds(0.75)), polls(20), target=target)
    assert history.subjects("over-commit") == []
