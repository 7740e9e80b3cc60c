"""Systems in which any one of a group shows the true jobs, and those with several elections."""

from chaos.history import events as e
from tests.checks.story import (
    OBSERVE,
    at,
    kill,
    leads,
    polls,
    reads,
    scenario,
    story,
    submit,
    worker,
)

_CALL = {"exec": ["true"]}
NO_LEADER = {"observe": {"authority": "controllers", "jobs": _CALL}}
SHARED = at(0, submit("j1"), controller={"j1": "running"}, backup={"j1": "running"})
NODES = {
    "controller": {"groups": ["controllers"]},
    "backup": {"groups": ["controllers"]},
    "scheduler": {"groups": ["schedulers"]},
    "spare": {"groups": ["schedulers"]},
}
ELECTIONS = [_CALL | {"nodes": "controllers"}, _CALL | {"nodes": "schedulers"}]
TWO = {"nodes": NODES, "observe": {"leader": ELECTIONS, "jobs": _CALL | {"nodes": "controllers"}}}


def test_another_member_decides_once_the_first_is_away():
    for away in (kill("controller"), reads("controller", "failed")):
        lost = at(2, away) + at(3, backup={"j1": None})
        assert story(SHARED, lost, polls(until=12), target=NO_LEADER).subjects("lost-job") == [
            "job j1"
        ]


def test_members_that_agree_pass_and_one_that_stays_behind_is_found():
    done = at(2, controller={"j1": "succeeded"})
    caught_up = at(4, backup={"j1": "succeeded"})
    assert story(SHARED, done, caught_up, polls(until=12), target=NO_LEADER).is_quiet
    assert story(SHARED, done, polls(until=12), target=NO_LEADER).signatures == [
        "stuck-running on controllers: running, but succeeded at its authority"
    ]


def test_read_that_overlaps_the_last_one_that_counted_does_not_decide():
    judge = story(SHARED, at(2, controller={"j1": "succeeded"}), target=NO_LEADER, ends=False).judge
    judge.feed(e.JobsPoll(node="controller", outcome="failed", start=2.5, t=2.6))
    judge.feed(e.JobsPoll(node="backup", start=1.9, t=2.7))
    assert judge.state.authority.node_of(None) == "controller"
    judge.feed(e.JobsPoll(node="backup", start=2.8, t=2.9))
    assert judge.state.authority.node_of(None) == "backup"


def test_jobs_are_judged_whoever_leads():
    target = {"observe": OBSERVE | {"authority": "scheduler"}}
    lost = at(0, submit("j1"), scheduler={"j1": "running"}) + at(2, leads(), scheduler={"j1": None})
    assert story(lost, polls(until=12), target=target).subjects("lost-job") == ["job j1"]


def test_each_election_has_one_leader_of_its_own():
    def signatures(*leaders):
        return story(at(0, leads(*leaders)), polls(until=12), target=TWO).signatures

    assert signatures("controller", "spare") == []
    assert signatures("controller") == ["progress on cluster: no leader among schedulers"]
    assert "single-leader on schedulers: two leaders at once" in signatures(
        "controller", "scheduler", "spare"
    )


def test_groups_that_all_list_the_jobs_share_one_election_unless_others_decide():
    def elections(**observe):
        observe = {"leader": ELECTIONS, "jobs": _CALL} | observe
        return list(scenario({"nodes": NODES, "observe": observe}).target.elections.values())

    assert elections() == [list(NODES)]
    assert elections(authority="controllers") == [["controller", "backup"], ["scheduler", "spare"]]


def test_grace_goes_on_while_the_members_take_turns_at_showing_a_symptom():
    target = {"observe": NO_LEADER["observe"] | {"workers": _CALL | {"nodes": "controllers"}}}
    down = at(0, worker("w1")) + at(1, e.Ready()) + at(2, worker("w1", "down"))
    turns = [at(t, reads("backup", "ok" if t % 2 else "failed")) for t in range(2, 14)]
    history = story(SHARED, down, *turns, at(14, worker("w1")), target=target)
    assert [(each.check, each.count) for each in history.findings] == [("recovery", 1)]
