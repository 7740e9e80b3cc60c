import pytest

from tests.checks.story import at, leads, partition, polls, row, story


def change(before, after):
    return story(at(0, controller={"j1": before}), at(5, controller={"j1": after}))


@pytest.mark.parametrize("state", ["succeeded", "cancelled", "failed"])
def test_finished_attempt_that_is_live_again_has_regressed(state):
    assert change(row(state, attempt="1"), row("pending", attempt="1")).signatures == [
        f"state-regression on controllers: a {state} job is live again"
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(row("failed", attempt="1"), row("running", attempt="2"), id="new attempt"),
        pytest.param(row("failed", retries=0), row("pending", retries=1), id="retry"),
        pytest.param(row("cancelled"), row("pending", rows=2), id="one more row"),
        pytest.param("failed", "pending", id="a retry on a target that numbers nothing"),
        pytest.param("lost", "running", id="a lost job is found"),
        pytest.param("running", "pending", id="requeue"),
    ],
)
def test_new_life_is_no_regression(before, after):
    assert change(before, after).is_quiet


def test_new_leader_that_revives_a_cancelled_job_regresses_even_under_a_fault():
    history = story(
        at(0, controller={"j1": "cancelled"}),
        at(2, controller={"j1": None}),
        at(5, partition("controller"), leads("backup"), backup={"j1": "pending"}),
    )
    assert [(each.check, each.node) for each in history.findings] == [
        ("state-regression", "backup")
    ]


def test_follower_that_lags_has_not_regressed():
    history = story(
        at(0, controller={"j1": "succeeded"}),
        at(2, backup={"j1": "running"}),
        at(4, backup={"j1": "succeeded"}),
        polls(until=30),
    )
    assert history.is_quiet


def test_grace_allows_for_a_replica_that_lags_calm_or_not():
    def stale_for(seconds):
        return story(
            at(0, partition("scheduler"), controller={"j1": "succeeded"}),
            at(2, controller={"j1": "running"}),
            at(2 + seconds, controller={"j1": "succeeded"}),
            checks={"state-regression": {"grace": 3}},
        )

    assert stale_for(3).is_quiet
    assert stale_for(6).subjects("state-regression") == ["job j1"]
