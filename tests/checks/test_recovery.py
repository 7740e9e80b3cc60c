import pytest

from chaos.history import events as e
from tests.checks.story import OBSERVE, at, heal, kill, partition, polls, reads, story, worker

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


def test_worker_that_we_drained_may_stay_so_until_we_undo_that():
    def asked(operation):
        return e.Asked(99, operation, "controller")

    drained = at(2, asked("drain-w1"), worker("w1", "drained"))
    assert story(UP, drained, polls(until=30)).is_quiet
    assert story(UP, drained, at(20, asked("undrain")), polls(30)).status("recovery") == "fail"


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
