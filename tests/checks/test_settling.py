import pytest

from chaos.checks.judging.settling import unsettled
from chaos.history import events as e
from chaos.history.calm import tolerated
from tests.checks.periodic import BEGINS, PERIODIC, tick
from tests.checks.story import (
    LEDGER,
    OBSERVE,
    OWNERS,
    at,
    heal,
    kill,
    leads,
    partition,
    polls,
    reads,
    row,
    run_ends,
    run_starts,
    scenario,
    story,
    submit,
)

SETTLE = at(2, e.SettleBegan())
PROBE = at(2, submit("probe", probe=True), both={"probe": "succeeded"})
PROBE_RAN = PROBE + at(2, run_starts("probe"), run_ends("probe"))


def awaited(*moments, until=3, **settings):
    return story(SETTLE, *moments, polls(until), ends=False, **settings).awaited


def test_cluster_is_clean_once_a_fresh_job_has_succeeded():
    assert awaited()[0] == "no fresh job has succeeded"
    assert awaited(PROBE) == []


def test_job_submitted_before_the_settle_is_not_fresh():
    earlier = at(1, submit("j1"), both={"j1": "running"}) + at(3, both={"j1": "succeeded"})
    assert awaited(earlier)[0] == "no fresh job has succeeded"


def test_settle_waits_for_every_view_of_our_jobs():
    job = at(0, submit("j1"), both={"j1": "running"}) + at(2, controller={"j1": "succeeded"})
    assert "scheduler still shows job j1 (chaos-1) running" in awaited(PROBE, job)
    assert awaited(PROBE, job, at(3, scheduler={"j1": "succeeded"})) == []


def test_settle_does_not_wait_for_someone_elses_job():
    assert awaited(PROBE, at(0, both={"theirs": "running"})) == []


def test_settle_waits_out_a_grace_and_no_longer():
    stuck = at(2, scheduler={"j1": "running"})
    assert awaited(PROBE, stuck, until=6) == [
        "scheduler shows job j1 running, but controller does not list it"
    ]
    assert awaited(PROBE, stuck, until=8) == []


def test_settle_ends_once_a_standstill_is_reported():
    jam = at(2, submit("probe", probe=True), submit("j1"))
    queue = at(2, controller={"probe": "pending", "j1": "pending"})
    assert "job j1 (chaos-2) is pending" in awaited(jam, queue, until=6)
    assert awaited(jam, queue, until=9) == []


def test_settle_waits_for_one_leader_until_its_lack_is_reported():
    assert awaited(PROBE, at(3, leads()))[0] == "there is not exactly one leader"
    assert awaited(PROBE, at(3, leads()), until=10) == []


def test_settle_waits_for_a_silent_node_until_it_is_reported():
    silent = at(2, reads("scheduler", "failed", "tasks"))
    assert "no answer for the tasks of scheduler: timed out" in awaited(PROBE, silent)
    assert awaited(PROBE, silent, until=9) == []


def test_settle_does_not_wait_for_the_last_view_of_a_node_that_is_reported():
    job = at(0, submit("j1"), both={"j1": "running"}) + at(3, controller={"j1": "succeeded"})
    assert awaited(PROBE, job, at(2, reads("scheduler", "failed")), until=9) == []


def test_settle_waits_for_a_restarted_node_even_if_its_absence_is_tolerated():
    restart = at(1, kill("backup"), heal(), reads("backup", "failed"))
    assert "backup is still starting" in awaited(PROBE, restart, until=30)


def test_settle_still_waits_for_a_job_that_ran_twice_or_lost_its_history():
    """Or the tasks that serve the job would count as a leak."""
    first = at(0, submit("j1"), run_starts("j1"), both={"j1": row("running", retries=1)})
    twice = at(1, run_starts("j1", "second"))
    forgetful = at(1, both={"j1": row("running", retries=0)})
    for trouble in (twice, forgetful):
        history = story(first, trouble, SETTLE, PROBE_RAN, polls(4), target=LEDGER, ends=False)
        assert history.findings
        assert history.awaited == ["job j1 (chaos-1) is running"]


def test_settle_waits_for_the_ledger():
    blind = at(1, reads("ledger", "failed"))
    assert awaited(PROBE, blind, target=LEDGER)[0] == "the ledger has not been read"


def test_only_reads_begun_after_the_last_fault_count():
    judge = story(SETTLE, PROBE, at(3, kill("backup")), ends=False).judge
    assert list(unsettled(judge, 2)) == []
    judge.feed(e.NodeUp("backup", t=3.5))
    judge.feed(e.JobsPoll(node="scheduler", start=3.4, t=3.6))
    assert "no answer for the jobs of scheduler" in list(unsettled(judge, 2))


def test_fault_that_is_not_tolerated_blocks_a_settle():
    assert awaited(PROBE, at(3, partition("scheduler"))) == [
        "a fault or a dead node that the target does not tolerate"
    ]


def test_deposed_leader_that_is_no_longer_asked_does_not_hold_up_a_settle():
    only_the_leader = {"observe": OBSERVE | {"jobs": {"exec": ["true"], "nodes": "leader"}}}
    probe = at(2, submit("probe", probe=True), controller={"probe": "running"})
    takeover = at(3, leads("backup"), backup={"probe": "succeeded"})
    assert awaited(probe, takeover, until=4, target=only_the_leader) == []

    relapse = story(probe, takeover, at(30, leads("controller")), target=only_the_leader)
    assert relapse.signatures == ["state-regression on controllers: a succeeded job is live again"]


def test_jobs_of_an_owner_that_is_down_wait_for_it():
    job = at(0, submit("j1", node="backup"), backup={"j1": "running"})
    assert awaited(PROBE, job, at(1, kill("backup")), target=OWNERS) == []


@pytest.mark.parametrize(
    ("faults", "calm"),
    [
        ([], True),
        ([("down", ["backup"])], True),
        ([("paused", ["controller"])], True),
        ([("down", ["backup"]), ("paused", ["backup"])], True),
        ([("down", ["backup", "controller"])], False),
        ([("down", ["backup"]), ("paused", ["controller"])], False),
        ([("cut", ["backup"])], False),
        ([("down", ["scheduler"])], False),
        ([("none", ["backup"])], False),
    ],
)
def test_one_allowance_covers_a_group_whatever_the_faults(faults, calm):
    tolerates = {"down": {"controllers": 1}, "paused": {"controllers": 1}}
    assert tolerated(scenario({"tolerates": tolerates}).target, faults) == calm


def test_ticks_that_pile_up_are_awaited_only_until_the_first_is_a_finding():
    ticks = [at(second, tick(second, "pending")) for second in range(3, 30, 3)]

    def ticks_awaited(until):
        history = awaited(BEGINS, *ticks[: until // 3], until=until, target=PERIODIC)
        return [each for each in history if "pending" in each]

    assert ticks_awaited(until=6)
    assert ticks_awaited(until=27) == []


def test_second_run_that_a_fault_explains_is_awaited_so_that_it_is_counted():
    first = at(0, submit("j"), run_starts("j"), both={"j": "running"})
    second = at(1, partition("scheduler"), heal(), run_starts("j", "second"))
    moments = first, second, at(2, run_ends("j"), both={"j": "succeeded"}), PROBE_RAN
    settings = {"target": LEDGER, "delivery": "at-least-once", "until": 4}
    assert awaited(*moments, **settings) == ["another run of chaos-1 is still under way"]
    assert awaited(*moments, at(3, run_ends("j", "second")), **settings) == []


def test_job_that_is_reported_for_looping_holds_up_no_settle_with_its_passing_symptoms():
    loop = [
        at(second, both={"j": "running" if second % 2 else "pending"}) for second in range(1, 20)
    ]
    for until in 18, 19:
        moments = at(0, submit("j")), PROBE_RAN, *loop[:until]
        assert awaited(*moments, until=until, target=LEDGER) == []
        assert story(*moments, target=LEDGER).loose_ends == []
