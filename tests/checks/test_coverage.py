from chaos.checks.tallies.coverage import fault_label
from chaos.history import events as e
from tests.checks.story import (
    FORGETS,
    ask,
    at,
    heal,
    kill,
    leads,
    polls,
    rebuild,
    stands_by,
    story,
    submit,
)

SOAK = {
    "duration": "1m",
    "faults": [{"kill": {"nodes": "controllers", "for": "1s"}}, {"do": "drain"}],
}
ROUND = (
    at(0, e.RoundBegan(1), submit("j1"), both={"j1": "running"})
    + at(1, kill("controller", job_states=["running"]))
    + at(2, leads("backup"), backup={"j1": "pending"}, scheduler={"j1": None})
    + at(3, heal(), stands_by("controller"), e.FaultSkipped("pause", "no node", optional=True))
    + at(4, backup={"j1": "succeeded"})
)


def test_coverage_counts_what_the_faults_met():
    coverage = story(ROUND, soak=SOAK).result.coverage
    assert (coverage.rounds, coverage.failovers, coverage.requeues) == (1, 1, 1)
    assert coverage.roles == {"kill": {"leader": 1}}
    assert coverage.job_states == {"kill": {"running": 1}}
    assert coverage.skipped == {"pause": 1}
    assert coverage.jobs == {"accepted": 1, "succeeded": 1}


def test_soak_lists_what_it_never_reached():
    assert story(ROUND, soak=SOAK).result.coverage.never == [
        "kill on follower",
        "kill with a job pending",
        "kill with a job completing",
        "do drain",
    ]


def test_fault_that_did_not_take_effect_covers_nothing():
    history = story(at(1, kill("backup", effective=False, why="still alive")), soak=SOAK)
    assert history.result.coverage.never == ["kill", "do drain", "a failover", "a requeue"]


def test_result_lists_each_fault_with_its_times_and_round():
    (each,) = story(ROUND).result.faults
    assert (each.kind, each.nodes, each.effective, each.round) == ("kill", ["controller"], True, 1)
    assert (round(each.at), round(each.until)) == (1, 3)


def test_rebuild_keeps_the_counts_and_is_no_failover():
    coverage = story(ROUND, at(6, rebuild())).result.coverage
    assert (coverage.rebuilds, coverage.failovers, coverage.jobs["succeeded"]) == (1, 1, 1)


def test_forgotten_job_counts_as_what_we_asked_of_it():
    jobs = at(0, submit("j1"), submit("j2", fails=True), submit("j3"), ask("cancel", "j3"))
    assert story(jobs, polls(until=2), target=FORGETS).result.coverage.jobs == {
        "accepted": 3,
        "succeeded": 1,
        "failed": 1,
        "cancelled": 1,
    }


def test_operations_are_told_apart_by_name():
    assert fault_label("do", {"do": "drain"}) == "do drain"
    assert fault_label("do", {"do": {"operation": "hold", "job": "a"}}) == "do hold"
    assert fault_label("kill", {"kill": "leader"}) == "kill"
