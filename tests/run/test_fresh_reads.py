"""A `wait` or an `assert` is met only by a read that began after it did."""

import pytest

from chaos.history import events as e
from tests.fake.runs import TARGET, run
from tests.run.test_whole_runs import events

QUIET = {"workload": {"rate": "0/s"}}
RUNNING = [{"submit": {"runtime": 8, "as": "it"}}, {"wait": {"job": "it", "state": "running"}}]
ENDED = [{"submit": {"runtime": 1, "as": "it"}}, {"wait": {"job": "it", "state": "succeeded"}}]


def observing(**keys):
    observe = TARGET["observe"]
    return {"observe": observe | {x: observe[x] | keys for x in ("leader", "jobs", "workers")}}


def slow(node, topic, now):
    return 0.8


@pytest.mark.parametrize(
    ("steps", "condition", "topic"),
    [
        (RUNNING, {"job": "it", "state": "running"}, e.JobsPoll),
        (RUNNING, {"state": "running"}, e.JobsPoll),
        (RUNNING, {"raw": "running"}, e.JobsPoll),
        (ENDED, {"job": "it", "state": "succeeded"}, e.JobsPoll),
        (ENDED, {"state": "succeeded", "at_least": 1}, e.JobsPoll),
        ([], {"worker": "up"}, e.WorkersPoll),
        ([], {"leader": "present"}, e.LeaderPoll),
        (
            [*RUNNING, {"partition": "workers"}],
            {"view": "running", "state": "pending"},
            e.JobsPoll,
        ),
    ],
)
def test_what_held_already_is_read_again(tmp_path, steps, condition, topic):
    again = [{"wait": condition}, {"assert": condition}]
    result = run(tmp_path, [*steps, *again], fails=lambda *_: 0.05, **QUIET)
    (asserted,) = events(result, e.Asserted)
    assert asserted.held
    assert any(asserted.since <= x.start and x.t <= asserted.t for x in events(result, topic))
    assert asserted.t - asserted.since < 0.2


def test_a_state_that_has_passed_since_the_last_read_fails(tmp_path):
    submit = {"submit": {"runtime": 2, "as": "it"}}
    running = {"job": "it", "state": "running", "timeout": 1}
    steps = [submit, {"sleep": 1}, {"wait": running}, {"sleep": 2}, {"assert": running}]
    result = run(tmp_path, steps, target=observing(every=4), **QUIET)
    assert [finding.check for finding in result.findings] == ["assert"]


def test_a_state_that_came_between_two_polls_is_read_at_the_timeout(tmp_path):
    steps = [ENDED[0], {"assert": {"job": "it", "state": "succeeded", "timeout": 2.5}}]
    assert run(tmp_path, steps, target=observing(every=4), **QUIET).verdict == "pass"


@pytest.mark.parametrize("kind", ["wait", "assert"])
def test_a_timeout_shorter_than_a_read_waits_for_that_read(tmp_path, kind):
    steps = [*RUNNING, {kind: {"job": "it", "state": "running", "timeout": "10ms"}}]
    assert run(tmp_path, steps, fails=slow, **QUIET).verdict == "pass"


def test_an_assert_in_whose_time_no_read_began_is_a_doubt(tmp_path):
    steps = [*RUNNING, {"sleep": 0.2}, {"assert": {"state": "held", "timeout": "10ms"}}]
    result = run(tmp_path, steps, fails=slow, **QUIET)
    assert result.verdict == "inconclusive"
    assert "a read takes longer than its timeout" in result.doubts[0]


def test_an_end_is_not_taken_to_stand_while_no_authority_can_be_read(tmp_path):
    ended = {"assert": {"job": "it", "state": "succeeded", "timeout": 1}}
    result = run(tmp_path, [*ENDED, ended, {"pause": "controllers"}, ended, "resume"], **QUIET)
    assert [each.held for each in events(result, e.Asserted)] == [True, False]


def test_with_no_node_to_ask_an_assert_fails(tmp_path):
    steps = [{"pause": "controllers"}, {"assert": {"leader": "present", "timeout": 1}}, "resume"]
    assert [finding.check for finding in run(tmp_path, steps, **QUIET).findings] == ["assert"]


def test_slow_reads_meet_the_condition_for_being_ready(tmp_path):
    ready = {"ready": {"worker": "up", "at_least": 2, "timeout": 5}}
    assert run(tmp_path, [{"sleep": 1}], target=ready, fails=slow).verdict == "pass"
