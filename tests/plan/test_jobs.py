from collections import Counter
from itertools import islice

import pytest

from chaos.plan.jobs import planned_jobs
from chaos.spec.bind import build
from chaos.spec.workload import Workload

MIXED = {"rate": "4/s", "runtime": "2s..6s", "ops": {"cancel": "10%", "hold": "20%"}}


def jobs(seed=1, lasting=None, **changes):
    return list(islice(planned_jobs(build(Workload, MIXED | changes), seed, lasting or {}), 2000))


def test_jobs_keep_to_the_rate_the_runtimes_and_the_mix():
    drawn = jobs()
    assert sum(job.gap for job in drawn) == pytest.approx(500, rel=0.05)
    assert all(2 <= job.spec.runtime <= 6 for job in drawn)
    assert Counter(job.fate for job in drawn) == pytest.approx(
        {"cancel": 200, "hold": 400, "finish": 1400}, rel=0.15
    )


def test_cancel_comes_before_the_job_would_end():
    assert all(job.delay < job.spec.runtime for job in jobs() if job.fate == "cancel")


def test_job_goes_on_long_enough_after_our_request_and_the_others_stay_as_they_were():
    for plain, job in zip(jobs(), jobs(lasting={"cancel": 30}), strict=True):
        if job.fate == "cancel":
            assert job.spec.runtime - job.delay == pytest.approx(30, abs=0.001)
        else:
            assert job == plain


def test_jobs_depend_on_the_seed_alone():
    assert jobs(1) == jobs(1) != jobs(2)


def test_thinner_workload_has_the_same_jobs_further_apart():
    assert [job[1:] for job in jobs(rate="1/s")] == [job[1:] for job in jobs()]


def test_rate_of_zero_gives_no_jobs():
    assert jobs(rate="0/s") == []
