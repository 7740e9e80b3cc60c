"""Time in which the machine starved the nodes is not held against them."""

from chaos.history import events as e
from tests.checks.story import ask, at, polls, story, submit

STUCK = at(0, both={"j1": "running"}) + at(4, controller={"j1": "pending"})
OVERLOAD = [each for second in range(5, 15) for each in at(second, e.Overloaded(20))]


def test_symptom_that_ends_with_the_overload_is_a_doubt():
    history = story(STUCK, OVERLOAD, at(15, scheduler={"j1": "pending"}), polls(until=18))
    assert history.findings == []
    assert history.result.doubts == [
        "the machine was overloaded, which may or may not explain this: "
        "running, but pending at its authority"
    ]


def test_symptom_that_outlasts_the_overload_is_a_finding():
    history = story(STUCK, OVERLOAD, polls(until=22))
    assert (history.subjects("stuck-running"), history.result.doubts) == (["job j1"], [])


def test_overload_alone_changes_nothing():
    assert story(at(0, both={"j1": "running"}), OVERLOAD, polls(until=22)).is_quiet


def test_cluster_that_has_only_just_become_ready_may_not_refuse():
    refused = at(0, submit("j1"), controller={"j1": "pending"}) + at(
        2, ask("hold", "j1", "refused")
    )
    assert story(refused, polls(until=9)).subjects("operations") == ["job j1"]
