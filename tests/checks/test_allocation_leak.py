from tests.checks.story import at, heal, pause, polls, reads, row, story, submit, worker

PLACED = at(0, worker("w1", jobs=["j1"]), both={"j1": "running"})
FINISHED = at(2, both={"j1": "cancelled"})
IN_USE = at(0, worker("w1", allocated=2), worker("w2"))


def test_slot_that_stays_with_a_finished_job_has_leaked():
    history = story(PLACED, FINISHED, polls(until=8))
    assert history.signatures == [
        "allocation-leak on controllers: a worker is allocated to a job that is not live"
    ]
    assert history.subjects("allocation-leak") == ["job j1"]


def test_slot_of_a_live_job_is_in_use_whoever_submitted_it():
    ours = at(0, submit("j2"), worker("w2", jobs=["j2"]), both={"j2": "running"})
    assert story(PLACED, ours, polls(until=30)).is_quiet


def test_slot_that_is_freed_within_the_grace_is_fine():
    history = story(PLACED, FINISHED, at(7, worker("w1")), polls(until=30))
    assert (history.is_quiet, history.status("allocation-leak")) == (True, "pass")


def test_slot_may_wait_for_a_fault_to_end():
    assert story(PLACED, at(1, pause("scheduler")), FINISHED, at(20, heal()), polls(24)).is_quiet


def test_jobs_that_cannot_be_read_may_be_live():
    blind = at(1, reads("controller", "unreadable", "jobs"), worker("w1", jobs=["j1"]))
    assert story(blind, polls(until=30)).signatures == []


def test_amount_allocated_on_an_idle_worker_has_leaked():
    elsewhere = at(0, both={"j1": row("running", node="w2")})
    assert story(IN_USE, elsewhere, polls(until=7)).signatures == [
        "allocation-leak on controllers: an idle worker has resources allocated"
    ]


def test_amount_is_in_use_if_a_job_runs_there_or_nobody_says_where():
    for node in ("w1", None, "w[1-2]"):
        assert story(IN_USE, at(0, both={"j1": row("running", node=node)}), polls(30)).is_quiet
