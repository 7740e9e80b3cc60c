import pytest

from tests.checks.story import OBSERVE, at, polls, row, story, worker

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
