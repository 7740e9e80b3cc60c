"""Children that are to run after any end of another, or to fail with it."""

import pytest

from tests.checks.story import (
    LEDGER,
    OBSERVE,
    at,
    heal,
    kill,
    polls,
    run_ends,
    run_falls_silent,
    run_starts,
    story,
    submit,
)

JOBS = OBSERVE["jobs"] | {"fields": {"name": "name"}}


def told(children, *moments, fails=False):
    def name_children(world):
        world.tokens |= {name: f"{world.tokens['flow']}.{name}" for name in children}

    def list_children(world):
        for name in children:
            world.views["controller"][name] = shown(name, "pending")[name]

    begins = at(0, submit("flow", kind="flow", fails=fails), name_children, list_children)
    kinds = {"flow": {"children": children, "tries": 1}}
    target = LEDGER | {"kinds": kinds, "observe": OBSERVE | {"jobs": JOBS}}
    return story(begins, *moments, polls(until=30), target=target, delivery="at-least-once")


def shown(name, state):
    return {name: {"state": state, "name": "chaos-1", "child": name}}


def runs(name, second, end="succeeded", seconds=2):
    starts = at(second, run_starts(name), controller=shown(name, "running"))
    return starts + at(second + seconds, run_ends(name), controller=shown(name, end))


A_IS_KILLED = (
    at(1, run_starts("a"), controller=shown("a", "running"))
    + at(2, kill("scheduler"), run_falls_silent("a"), heal())
    + at(5, controller=shown("a", "failed"))
)
CLEANUP = {"a": {}, "b": {"after_any": ["a"]}}


def test_child_may_run_after_any_end():
    for moments in runs("a", 1), A_IS_KILLED:
        assert told(CLEANUP, moments, runs("b", 6)).result.verdict == "pass"
    history = told(CLEANUP, runs("a", 1, "failed"), runs("b", 6, "failed"), fails=True)
    assert history.result.verdict == "pass"


def test_child_must_run_after_any_end():
    (signature,) = told(CLEANUP, A_IS_KILLED).signatures
    assert signature == "order on controllers: a job is free to run, and does not"
    dropped = told(CLEANUP, A_IS_KILLED, at(5, controller=shown("b", "cancelled")))
    assert "order on controllers: a job that is to run after any end does not" in dropped.signatures


@pytest.mark.parametrize(
    ("faults", "checks"), [([], {"continuity"}), ([kill("scheduler"), heal()], {"delivery"})]
)
def test_child_that_is_lost_after_a_success_is_judged_as_any_job(faults, checks):
    history = told(CLEANUP, runs("a", 1), at(4, *faults), at(6, controller=shown("b", "failed")))
    assert {x for x, y in history.result.checks.items() if y.status == "fail"} <= checks
    assert history.result.verdict != "pass"


@pytest.mark.parametrize("a_starts", [1, 5])
def test_child_must_not_start_before_that_end(a_starts):
    history = told(CLEANUP, runs("a", a_starts, seconds=4), runs("b", 2))
    assert history.subjects("order") == ["job b"]


@pytest.mark.parametrize(
    "children",
    [
        {"a": {}, "c": {"after": ["a"], "fails_with": ["a"]}},
        {"a": {}, "b": {"after": ["a"]}, "c": {"after": ["b"], "fails_with": ["b"]}},
    ],
)
def test_child_must_end_when_one_that_it_fails_with_does_not_succeed(children):
    (finding,) = told(children, A_IS_KILLED).findings
    assert (finding.subject, finding.signature) == (
        "job c",
        "order on controllers: a job waits for one that has failed",
    )
    ends = at(7, controller=shown("c", "failed"))
    assert told(children, A_IS_KILLED, ends).result.verdict == "pass"


def test_child_that_does_not_fail_with_another_may_wait_for_ever():
    assert told({"a": {}, "b": {"after": ["a"]}}, A_IS_KILLED).result.verdict == "pass"


def test_sibling_may_be_stopped_by_the_failure_that_it_fails_with():
    history = told(
        {"a": {}, "b": {"fails_with": ["a"]}},
        A_IS_KILLED,
        at(6, controller=shown("b", "cancelled")),
    )
    assert history.result.verdict == "pass"


def test_fault_that_is_past_does_not_let_a_child_start_early():
    history = told(CLEANUP, at(1, kill("scheduler"), heal()), runs("a", 3, seconds=4), runs("b", 4))
    assert [finding.check for finding in history.findings] == ["order"]


def test_child_may_run_after_one_that_is_skipped_and_never_listed():
    children = {"a": {}, "skipped": {"after": ["a"]}, "b": {"after_any": ["skipped"]}}
    moments = at(0, controller={"skipped": None}), runs("a", 1, "failed"), runs("b", 5, "failed")
    assert told(children, *moments, fails=True).result.verdict == "pass"
