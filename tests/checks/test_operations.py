from tests.checks.story import RESTARTS_ALLOWED, ask, at, heal, partition, polls, story, submit

# The long job keeps the others from reading as a standstill.
QUEUED = at(
    0,
    *map(submit, ["long", "j1", "j2"]),
    controller={"long": "running", "j1": "pending", "j2": "pending"},
)
HELD = at(1, ask("hold", "j1"), controller={"j1": "held"})


def test_operations_that_take_effect_pass():
    history = story(
        QUEUED,
        HELD,
        at(3, ask("release", "j1"), controller={"j1": "pending"}),
        at(5, ask("cancel", "j1")),
        at(9, controller={"j1": "cancelled"}),
        polls(until=30),
    )
    assert history.is_quiet
    assert history.result.checks["operations"].examined == 3


def test_accepted_hold_or_cancel_that_changes_nothing_has_no_effect():
    for operation in ("hold", "cancel"):
        assert story(QUEUED, at(1, ask(operation, "j1")), polls(until=8)).signatures == [
            f"operations on controllers: {operation} has no effect"
        ]


def test_accepted_release_that_leaves_the_job_held_has_no_effect():
    assert story(QUEUED, HELD, at(3, ask("release", "j1")), polls(until=10)).signatures == [
        "operations on controllers: release has no effect"
    ]


def test_valid_request_that_a_calm_cluster_refuses_is_a_finding():
    assert story(QUEUED, at(9, ask("cancel", "j1", "refused")), polls(until=16)).signatures == [
        "operations on controllers: cancel is refused"
    ]


def test_cluster_may_refuse_during_a_fault_and_while_it_recovers():
    cut = at(9, partition("scheduler")) + at(12, heal())
    for second in (10, 14):
        assert story(QUEUED, cut, at(second, ask("cancel", "j1", "refused")), polls(30)).is_quiet


def test_request_may_lose_a_race_with_the_job():
    for outcome in ("accepted", "refused"):
        race = at(9, ask("hold", "j1", outcome), controller={"j1": "running"})
        assert story(QUEUED, race, polls(until=30)).is_quiet


def test_request_that_does_not_apply_or_timed_out_is_not_judged():
    unjudged = at(9, ask("hold", "long", "refused"), ask("cancel", "j1", "unknown"))
    history = story(QUEUED, unjudged, polls(until=30))
    assert (history.is_quiet, history.status("operations")) == (True, "not exercised")


def test_release_overrides_a_hold_that_was_never_seen():
    assert story(QUEUED, at(1, ask("hold", "j1"), ask("release", "j1")), polls(until=30)).is_quiet


def test_hold_or_cancel_that_lands_on_another_job_is_reported_at_once():
    for operation, state in (("hold", "held"), ("cancel", "cancelled")):
        stray = at(1, ask(operation, "j1"), controller={"j2": state})
        history = story(QUEUED, stray, checks=RESTARTS_ALLOWED)
        assert history.signatures == [f"operations on controllers: {operation} hits another job"]
        assert history.subjects("operations") == ["job j2"]


def test_stray_hold_is_caught_even_if_it_is_released_before_the_next_poll():
    hasty = at(1, ask("hold", "j1"), ask("release", "j1"), controller={"j2": "held"})
    assert story(QUEUED, hasty).subjects("operations") == ["job j2"]


def test_stray_cancel_is_caught_when_it_lands_late():
    history = story(QUEUED, at(1, ask("cancel", "j1")), at(4, controller={"j2": "cancelled"}))
    assert history.subjects("operations") == ["job j2"]


def test_release_that_frees_another_job_is_reported():
    history = story(
        QUEUED,
        HELD,
        at(1, ask("hold", "j2"), controller={"j2": "held"}),
        at(3, ask("release", "j1"), controller={"j2": "pending"}),
    )
    assert history.signatures == ["operations on controllers: release hits another job"]


def test_scheduler_may_hold_a_job_itself_soon_after_a_hold_that_worked():
    released = at(2, ask("release", "j1"), controller={"j1": "running"})
    assert story(QUEUED, HELD, released, at(4, controller={"j2": "held"})).is_quiet


def test_scheduler_may_cancel_a_job_itself_soon_after_a_cancel_that_is_done_with():
    for fate in ("cancelled", "succeeded", None):
        cancelled = at(1, ask("cancel", "j1"), controller={"j1": fate})
        unasked = at(4, controller={"j2": "cancelled"})
        assert story(QUEUED, cancelled, unasked, checks=RESTARTS_ALLOWED).is_quiet


def test_job_that_ends_by_itself_too_soon_to_tell_is_no_occasion():
    for operation in ("cancel", "hold"):
        history = story(
            QUEUED,
            at(1, ask(operation, "j1")),
            at(3, controller={"j1": "running"}),
            at(4, controller={"j1": "succeeded"}),
        )
        assert history.status("operations") == "not exercised"


def test_asking_again_does_not_restart_the_grace():
    again = [at(second, ask("cancel", "j1")) for second in (1, 4, 7)]
    assert story(QUEUED, *again, polls(until=8)).subjects("operations") == ["job j1"]
