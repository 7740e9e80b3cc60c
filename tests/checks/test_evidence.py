"""What a finding says of how its job or its count got there."""

import pytest

from tests.checks.story import (
    ask,
    at,
    polls,
    quiet_point,
    rebuild,
    row,
    story,
    submit,
    tasks,
    usage,
)

RUNNING = at(0, submit("j1"), both={"j1": row("running", node="scheduler", attempt="1")})


@pytest.mark.parametrize(
    ("asked", "state", "how"),
    [
        ([], "pending", "requeued from"),
        ([], "held", "held while on"),
        (["hold"], "held", "held while on"),
        (["hold", "release"], "pending", "held while on"),
    ],
)
def test_a_job_that_was_only_held_is_not_said_to_be_requeued(asked, state, how):
    left = at(2, *(ask(x, "j1") for x in asked), controller={"j1": row(state, attempt="2")})
    findings = story(RUNNING, left, polls(until=9)).findings
    (stuck,) = [each for each in findings if each.check == "stuck-running"]
    said = {key: value for key, value in stuck.evidence.items() if value == ["scheduler"]}
    assert list(said) == [how]


def rests(*dumps):
    return [quiet_point(n * 5 + 1, *each) for n, each in enumerate(dumps)]


def pool(count):
    return tasks("scheduler", pool={"get": count})


@pytest.mark.parametrize(
    ("counts", "rise"),
    [
        ((1, 2, 7), "1 to 2 to 7"),
        ((1, 2, 7, 9, 12), "1 to 12"),
        ((1, 2, 7, 1, 30), "1 to 2 to 7"),
    ],
    ids=["found at the end", "went on", "had cleared"],
)
def test_a_leak_tells_of_its_whole_rise(counts, rise):
    (finding,) = story(*rests(*([pool(count)] for count in counts))).findings
    assert finding.summary == f"on scheduler the tasks of pool rose from {rise}, parked in get"


def test_a_rise_on_a_rebuilt_cluster_is_not_added_to_the_earlier_one():
    dumps = [pool(1)], [pool(2)], [pool(7)], [rebuild(), pool(1)], [pool(2)], [pool(12)]
    (finding,) = story(*rests(*dumps)).findings
    assert (finding.count, "rose from 1 to 2 to 7," in finding.summary) == (2, True)


def test_a_rise_of_many_steps_keeps_both_its_ends():
    climb = [at(4 + count, pool(count)) for count in range(2, 31)]
    (finding,) = story(quiet_point(1, pool(1)), *climb, quiet_point(40)).findings
    assert finding.evidence["trail"][-1][2] == "30 tasks of pool"


def test_growth_tells_of_its_whole_rise():
    (finding,) = story(
        *rests(*([usage("scheduler", descriptors=n)] for n in range(10, 21)))
    ).findings
    assert finding.summary == "descriptors on scheduler rose again and again, from 10 to 20"
