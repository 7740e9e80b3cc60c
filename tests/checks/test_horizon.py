"""Only so many finished jobs are remembered. Here that is ten."""

import pickle

import pytest

from chaos.checks.invariants import double_run, id_reuse
from chaos.history import jobs
from tests.checks.story import LEDGER, at, polls, run_ends, run_starts, story, submit


@pytest.fixture(autouse=True)
def short_horizon(monkeypatch):
    for module in (jobs, id_reuse, double_run):
        monkeypatch.setattr(module, "HORIZON", 10)


def finished(count):
    """Jobs that come and go, one a second."""
    moments = []
    for second in range(count):
        job = f"j{second}"
        ran = submit(job), run_starts(job), run_ends(job)
        moments += at(second, *ran, both={job: "succeeded"}) + at(second + 1, both={job: None})
    return moments


@pytest.mark.parametrize(
    ("relapse", "check"),
    [
        (at(30, controller={"j0": "running"}), "state-regression"),
        (at(30, submit("again", id="j0")), "id-reuse"),
        (at(30, run_starts("j0", "second")), "double-run"),
    ],
)
def test_job_is_remembered_up_to_the_horizon(relapse, check):
    settings = {"target": LEDGER, "checks": {"double-run": {"at_most": 1}}}
    assert story(finished(10), relapse, **settings).status(check) == "fail"
    assert story(finished(11), relapse, **settings).is_quiet


def test_live_job_is_never_forgotten():
    long_job = at(0, submit("long"), run_starts("long"), controller={"long": "running"})
    history = story(long_job, finished(30), at(31, controller={"long": None}), polls(until=38))
    assert history.subjects("lost-job") == ["job long"]


def test_memory_is_flat_beyond_the_horizon():
    def size(count):
        judge = story(finished(count), target=LEDGER, checks={"double-run": {"at_most": 1}}).judge
        return len(pickle.dumps(judge))

    assert size(150) < size(30) * 1.02
