"""Whether a finding cleared later, and since when a leak has stood."""

import pytest

from tests.checks.story import at, heal, kill, partition, polls, quiet_point, rebuild, row, story

STUCK = at(1, scheduler={"1": "running"}, controller={"1": "pending"})


def fate(told):
    finding = told.findings[0]
    return finding.lasting, finding.cleared_at and round(finding.cleared_at)


def tasks(**frames):
    def happen(world):
        world.readings["tasks", "scheduler"] = {"worker": frames}

    return happen


@pytest.mark.parametrize(
    ("later", "cleared_at"),
    [
        (at(12, scheduler={"1": "pending"}), 12),
        (polls(20), None),
        (at(12, controller={"1": "cancelled"}) + polls(25), None),
        (at(12, rebuild()) + at(13, both={"1": "succeeded"}), None),
        (at(12, kill("scheduler")) + at(14, heal()) + polls(25), None),
    ],
    ids=["put right", "left", "wrong in another way", "rebuilt", "out of sight for a while"],
)
def test_a_finding_clears_only_when_its_job_is_seen_to_be_right(later, cleared_at):
    assert fate(story(STUCK, later)) == (True, cleared_at)


def test_of_jobs_that_are_found_together_it_tells_of_the_first_to_go_wrong():
    told = story(
        at(1, both={"1": "running", "2": "running"}),
        at(2, partition("scheduler"), both={"2": "completing"}),
        at(4, both={"1": "completing"}),
        at(5, heal()),
        at(12, both={"1": "succeeded"}),
    )
    finding = told.findings[0]
    assert (finding.subject, round(finding.since), fate(told)) == ("job 2", 2, (True, None))
    assert finding.evidence["subjects"] == ["job 2", "job 1"]


def test_what_has_happened_does_not_clear():
    retried, fresh = (row("running", retries=count) for count in (1, 0))
    told = story(at(1, both={"1": retried}), at(2, both={"1": fresh}), polls(9))
    assert (told.findings[0].check, fate(told)) == ("lineage", (False, None))


def test_a_leak_went_wrong_when_its_group_rose_for_good_and_clears_when_it_falls():
    told = story(
        quiet_point(1, tasks(idle=1)),
        at(6, tasks(idle=1, busy=3)),
        at(7, tasks(idle=1)),
        at(9, tasks(idle=1, busy=2)),
        at(10, tasks(idle=1, parked=1)),
        quiet_point(15),
        at(30, tasks(idle=1)),
    )
    assert (round(told.findings[0].since), fate(told)) == (9, (True, 30))
