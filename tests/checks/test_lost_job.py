from chaos.history import events as e
from tests.checks.story import (
    FORGETS,
    LEDGER,
    OWNERS,
    ask,
    at,
    kill,
    leads,
    polls,
    reads,
    row,
    run_ends,
    run_starts,
    story,
    submit,
)

RUNNING = at(0, submit("j1"), controller={"j1": "running"})
GONE = at(2, controller={"j1": None})


def test_acknowledged_job_that_the_new_leader_lacks_is_lost():
    history = story(RUNNING, at(1, kill("controller"), leads("backup"), backup={}), polls(until=8))
    assert history.signatures == ["lost-job on controllers: an acknowledged job is gone"]
    assert history.findings[0].summary.endswith("backup does not list it; it was last seen running")


def test_lost_job_is_counted_once_over_several_leaders():
    takeover = at(9, kill("controller"), leads("backup"), backup={})
    history = story(RUNNING, GONE, polls(until=8), takeover, polls(until=20))
    assert [finding.count for finding in history.findings] == [1]


def test_acknowledged_job_that_is_never_listed_is_lost():
    assert story(at(0, submit("j1")), polls(until=7)).subjects("lost-job") == ["job j1"]


def test_job_that_comes_back_within_the_grace_is_not_lost():
    history = story(RUNNING, GONE, at(6, controller={"j1": "running"}), polls(until=30))
    assert history.is_quiet
    assert history.status("lost-job") == "pass"


def test_job_may_leave_once_seen_finished():
    assert story(RUNNING, at(1, controller={"j1": "succeeded"}), GONE, polls(until=30)).is_quiet


def test_job_may_leave_once_we_have_cancelled_it():
    assert story(RUNNING, at(1, ask("cancel", "j1")), GONE, polls(until=30)).is_quiet


def test_cancelled_job_that_a_slow_node_lists_later_is_not_lost():
    late = at(9, scheduler={"j1": "pending"}) + at(10, scheduler={"j1": None})
    assert story(RUNNING, at(1, ask("cancel", "j1")), GONE, late, polls(until=30)).is_quiet


def test_retry_of_a_failed_job_can_be_lost():
    history = story(
        at(0, submit("j1"), controller={"j1": row("failed", attempt="1")}),
        at(3, controller={"j1": row("running", attempt="2")}),
        at(4, controller={"j1": None}),
        polls(until=11),
    )
    assert history.subjects("lost-job") == ["job j1"]


def test_submit_that_was_refused_or_timed_out_promises_nothing():
    history = story(
        at(0, submit("j0"), controller={"j0": "succeeded"}),
        at(1, submit("j1", "refused"), submit("j2", "unknown")),
        polls(until=30),
    )
    assert history.is_quiet


def test_job_that_was_never_acknowledged_may_vanish_and_is_no_success():
    history = story(
        at(0, submit("j1", "unknown"), controller={"j1": "pending"}),
        GONE,
        at(3, e.SettleBegan()),
    )
    assert "no fresh job has succeeded" in history.awaited
    assert history.result.coverage.jobs == {"unknown": 1}


def test_someone_elses_job_may_vanish():
    assert story(at(0, controller={"j1": "running"}), GONE, polls(until=30)).is_quiet


def test_failed_read_is_not_an_empty_list():
    history = story(RUNNING, at(1, reads("controller", "unreadable", "jobs")), polls(until=30))
    assert history.signatures == []


def test_job_is_not_lost_while_there_is_no_leader():
    assert story(RUNNING, GONE, at(3, leads()), polls(until=30)).subjects("lost-job") == []


def test_view_with_no_names_is_joined_on_the_id():
    history = story(
        at(0, controller={"j1": row("running", name=None)}), at(1, submit("j1")), polls(until=30)
    )
    assert history.is_quiet


def test_target_that_forgets_loses_only_jobs_that_never_ran_to_the_end():
    history = story(
        at(0, submit("j1"), submit("j2"), run_starts("j1"), run_ends("j1")),
        polls(until=7),
        target=FORGETS | LEDGER,
    )
    assert history.subjects("lost-job") == ["job j2"]


def test_forgotten_job_that_a_slow_node_lists_later_is_not_lost():
    history = story(
        at(0, submit("j1"), run_starts("j1"), run_ends("j1")),
        at(9, scheduler={"j1": "succeeded"}),
        polls(until=30),
        target=FORGETS | LEDGER,
    )
    assert history.is_quiet


def test_target_that_forgets_needs_a_ledger():
    history = story(at(0, submit("j1")), polls(until=30), target=FORGETS)
    assert history.status("lost-job") == "not applicable"


def test_owner_loses_only_its_own_jobs():
    history = story(
        at(0, submit("j1"), submit("j2", node="backup"), controller={"j1": "running"}, backup={}),
        polls(until=7),
        target=OWNERS,
    )
    assert [(each.node, each.subject) for each in history.findings] == [("backup", "job j2")]


def test_job_accepted_by_a_front_end_is_lost_if_no_owner_lists_it():
    history = story(at(0, submit("j1", node="scheduler"), backup={}), polls(7), target=OWNERS)
    assert history.subjects("lost-job") == ["job j1"]


def test_refused_cancel_does_not_excuse_a_job_that_vanishes():
    def after(outcome):
        return story(RUNNING, at(1, ask("cancel", "j1", outcome)), GONE, polls(until=30))

    assert after("refused").subjects("lost-job") == ["job j1"]
    assert after("unknown").is_quiet


def test_job_that_is_forgotten_before_it_can_have_finished_is_not_taken_for_a_success():
    operations = {"submit": {"exec": ["enqueue", "${job.runtime}"]}}

    def forgotten(runtime):
        runs = at(0, submit("j1", runtime=runtime), controller={"j1": "running"})
        target = FORGETS | {"operations": operations}
        return story(runs, GONE, polls(until=20), target=target).subjects("continuity")

    assert (forgotten(runtime=100), forgotten(runtime=1)) == (["job j1"], [])
