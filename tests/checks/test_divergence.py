import pytest

from tests.checks.story import at, leads, polls, row, story


def disagreement(leader, other, until=7):
    return story(at(0, controller={"j1": leader}, scheduler={"j1": other}), polls(until))


@pytest.mark.parametrize(
    ("leader", "other"),
    [
        ("cancelled", "pending"),
        ("running", "held"),
        ("running", "failed"),
        ("succeeded", "failed"),
        (None, "pending"),
    ],
)
def test_node_that_keeps_disagreeing_diverges(leader, other):
    assert disagreement(leader, other, until=4).is_quiet
    assert disagreement(leader, other).signatures == [
        f"divergence on scheduler: {other}, but {leader or 'absent'} at its authority"
    ]


@pytest.mark.parametrize(
    ("leader", "other"),
    [
        pytest.param("pending", "pending", id="agreement"),
        pytest.param("pending", None, id="only the leader lists it"),
        pytest.param(None, "succeeded", id="the leader has forgotten a finished job"),
        pytest.param("cancelled", "succeeded", id="a cancel raced the finish"),
        pytest.param(row("pending", attempt="2"), row("failed", attempt="1"), id="older attempt"),
    ],
)
def test_harmless_differences_are_quiet(leader, other):
    assert disagreement(leader, other, until=30).is_quiet


def test_wrong_running_is_reported_once_as_stuck():
    assert [each.check for each in disagreement("cancelled", "running").findings] == [
        "stuck-running"
    ]


def test_unmapped_state_is_a_doubt_and_no_disagreement():
    history = disagreement(row("unknown", raw="ZOMBIE"), "pending", until=30)
    assert history.signatures == []
    assert history.doubts == ["the raw job state 'ZOMBIE' is not in the target's `states`"]


def test_disagreement_that_clears_and_returns_gets_a_new_grace():
    history = story(
        at(0, controller={"j1": "held"}, scheduler={"j1": "pending"}),
        at(4, scheduler={"j1": "held"}),
        at(5, controller={"j1": "pending"}),
        polls(until=9),
    )
    assert history.is_quiet


def test_disagreement_with_no_leader_is_unknown():
    history = story(
        at(0, controller={"j1": "held"}, scheduler={"j1": "pending"}), at(1, leads()), polls(30)
    )
    assert history.signatures == ["progress on cluster: no leader"]
