from chaos.history import events as e
from tests.checks.story import (
    Story,
    at,
    heal,
    kill,
    leads,
    partition,
    pause,
    polls,
    scenario,
    story,
)
from tests.checks.world import World

TWO = "single-leader on controllers: two leaders at once"


def claim(node, start):
    return e.LeaderPoll(node=node, start=start, leads=True)


def test_two_nodes_that_keep_claiming_are_one_finding_even_under_a_fault():
    history = story(at(2, partition("controller"), leads("controller", "backup")), polls(until=9))
    assert [(each.signature, each.count) for each in history.findings] == [(TWO, 1)]
    assert history.subjects("single-leader") == ["backup and controller"]


def test_one_claim_in_the_middle_of_anothers_reign_is_enough():
    history = story(at(3, leads("controller", "backup")), at(4, leads("controller")))
    assert history.signatures == [TWO]


def test_paused_leader_that_wakes_and_claims_once_more_is_caught():
    history = story(
        at(1, pause("controller"), leads("backup")),
        at(6, heal(), leads("controller", "backup")),
        at(7, leads("backup")),
    )
    assert history.signatures == [TWO]


def test_handover_between_the_two_reads_of_one_round_is_fine():
    history = story(at(3, leads("controller", "backup")), at(4, leads("backup")), polls(until=9))
    assert history.is_quiet
    assert history.status("single-leader") == "pass"


def test_slow_answer_from_before_a_handover_is_fine():
    late = at(6, claim("controller", start=1.5))
    assert story(at(2, pause("controller"), leads("backup")), late, polls(until=9)).is_quiet


def test_lead_may_pass_back_and_forth():
    assert story(at(2, leads("backup")), at(3, leads("controller")), polls(until=9)).is_quiet


def test_node_that_died_between_two_claims_did_not_lead_in_between():
    history = story(
        at(2, kill("controller"), claim("backup", start=2), heal(), leads("controller")),
        polls(until=9),
    )
    assert history.is_quiet


def test_grace_allows_a_deposed_leader_to_claim_for_a_while():
    split, lenient = at(2, leads("controller", "backup")), {"single-leader": {"grace": 3}}
    assert story(split, at(5, leads("backup")), polls(until=9), checks=lenient).is_quiet
    assert story(split, at(7, leads("backup")), checks=lenient).signatures == [TWO]


def slow_claims(*nodes, grace=0):
    """Each read takes 5 s, as a quick one does at speed, and the next begins as it ends."""
    world = World(scenario(checks={"single-leader": {"grace": grace}}))
    for number, node in enumerate(nodes):
        world.now = 10 + 2.5 * number
        leads = not node.startswith("not ")
        world.record(e.LeaderPoll(node=node.removeprefix("not "), start=world.now - 5, leads=leads))
    return [(x.signature, x.count) for x in Story(world).findings if x.check == "single-leader"]


def test_slow_polls_do_not_hide_two_leaders():
    assert slow_claims(*["controller", "backup"] * 6) == [(TWO, 1)]
    assert slow_claims(*["controller", "backup"] * 6, grace=30) == []


def test_slow_polls_of_a_lead_that_changes_hands_are_fine():
    turn = ["controller", "backup", "controller", "not backup"]
    assert slow_claims(*turn * 4) == []
