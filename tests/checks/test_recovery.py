import pytest

from chaos.history import events as e
from tests.checks.story import (
    OBSERVE,
    at,
    heal,
    kill,
    partition,
    polls,
    reads,
    story,
    submit,
    worker,
)

UP = at(0, worker("w1"), worker("w2"), worker("w3", "drained")) + at(1, e.Ready())
CUT = at(2, partition("scheduler")) + at(10, heal())


def leaves(name):
    return lambda world: world.workers.pop(name)


@pytest.mark.parametrize(
    ("away", "state"),
    [
        (worker("w1", "down"), "down"),
        (worker("w1", "drained"), "drained"),
        (leaves("w1"), "absent"),
    ],
)
def test_worker_that_was_up_must_come_back_once_calm(away, state):
    assert story(UP, CUT, at(3, away), polls(until=16)).signatures == [
        f"recovery on controllers: a worker stays {state}"
    ]
    history = story(UP, CUT, at(3, away), at(14, worker("w1")), polls(until=30))
    assert (history.result.verdict, history.status("recovery")) == ("pass", "pass")


def test_worker_may_come_back_under_a_new_name():
    assert story(UP, CUT, at(3, worker("w1", "down"), worker("w9")), polls(until=30)).is_quiet


def test_worker_under_a_tolerated_fault_need_not_be_back():
    named = at(0, worker("scheduler")) + at(1, e.Ready())
    down = at(2, kill("scheduler"), worker("scheduler", "down"))
    settings = {"target": {"tolerates": {"down": {"scheduler": 1}}}}
    assert story(named, down, polls(until=30), **settings).is_quiet
    assert story(named, down, at(30, heal()), polls(37), **settings).status("recovery") == "fail"


def do(operation, effect):
    return e.FaultBegan(99, "do", effect, ["controller"], step={"do": {"operation": operation}})


@pytest.mark.parametrize("operation", ["drain", "offline"])
def test_worker_may_stay_drained_until_the_undo_whatever_the_operations_name(operation):
    drained = at(2, do(operation, "changed"), e.FaultProven(99, True), worker("w1", "drained"))
    assert story(UP, drained, polls(until=30)).is_quiet
    undone = at(20, e.FaultEnded(99, ["controller"]))
    assert story(UP, drained, undone, polls(until=30)).subjects("recovery") == ["worker w1"]


def test_drain_by_an_operation_with_no_undo_is_a_doubt_and_a_later_one_a_finding():
    drained = at(2, do("drain", "none"), e.FaultProven(99, True), worker("w1", "drained"))
    drained += at(2, e.FaultEnded(99, ["controller"]))
    history = story(UP, drained, at(15, worker("w2", "drained")), polls(until=30))
    assert history.subjects("recovery") == ["worker w2"]
    (doubt,) = story(UP, drained, polls(until=30)).doubts
    assert doubt.endswith("if `do drain` is meant to drain it, give that operation an `undo`")


def waiting_for_a_worker(*moments):
    away = at(3, worker("w1", "down"), submit("j"), controller={"j": "pending"})
    return story(UP, CUT, away, *moments, polls(until=45), checks={"recovery": {"grace": 20}})


def test_job_may_wait_for_as_long_as_a_worker_may_take_to_come_back():
    starts = at(31, controller={"j": "running"})
    assert waiting_for_a_worker(at(28, worker("w1")), starts).is_quiet


def test_job_that_waits_on_once_the_worker_is_back_or_overdue_is_a_finding():
    assert waiting_for_a_worker(at(28, worker("w1"))).subjects("progress") == ["job j"]
    assert [each.check for each in waiting_for_a_worker().findings] == ["recovery", "progress"]


def test_graces_wait_for_the_backoff_of_tcp_after_a_heal():
    def healed(backoff, until):
        cut = at(2, e.FaultBegan(99, "partition", "cut", ["scheduler"]), e.FaultProven(99, True))
        end = at(10, e.FaultEnded(99, ["scheduler"], backoff=backoff))
        return story(UP, cut, at(3, worker("w1", "down")), end, polls(until))

    assert healed(0, until=22).subjects("recovery") == ["worker w1"]
    assert healed(8, until=22).is_quiet
    assert healed(8, until=25).subjects("recovery") == ["worker w1"]


def test_list_that_cannot_be_read_shows_no_recovery():
    blind = at(3, worker("w1", "down")) + at(11, reads("controller", "unreadable", "workers"))
    history = story(UP, CUT, blind, polls(until=30))
    assert history.signatures == []
    assert any("w1 was up before the first step" in each for each in history.loose_ends)


def test_condition_for_being_ready_must_hold_again():
    service = at(0, controller={"service": "running"}) + at(3, controller={"service": "failed"})
    history = story(UP, CUT, service, polls(until=16), target={"ready": {"state": "running"}})
    assert history.signatures == ["recovery on cluster: `ready` no longer holds"]


@pytest.mark.parametrize("away", [worker("scheduler", "down"), leaves("scheduler")])
@pytest.mark.parametrize("noticed", [2, 5])
def test_restarted_worker_that_we_ask_nothing_has_the_start_timeout(away, noticed):
    unasked = {topic: OBSERVE[topic] | {"nodes": "controllers"} for topic in ("leader", "jobs")}
    target = {"observe": unasked | {"workers": OBSERVE["workers"]}, "start_timeout": 20}
    up = at(0, worker("scheduler")) + at(1, e.Ready())
    restart = up + at(2, kill("scheduler")) + at(3, heal()) + at(noticed, away)
    assert story(restart, at(20, worker("scheduler")), polls(until=30), target=target).is_quiet
    assert story(restart, polls(until=30), target=target).status("recovery") == "fail"
