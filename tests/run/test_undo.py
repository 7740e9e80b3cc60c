"""An operation with an `undo` is a fault."""

import pytest

from chaos.history import events as e
from tests.fake.runs import TARGET, run
from tests.run.test_whole_runs import events

CLOSE = {"exec": ["close", "queue"], "undo": "open"}
SWITCH = {
    "operations": TARGET["operations"] | {"close": CLOSE, "open": {"exec": ["open", "queue"]}}
}


def closing(tmp_path, *steps, **keys):
    result = run(tmp_path, [{"sleep": 2}, *steps], target=SWITCH, **keys)
    calls = [each for each in events(result, e.Asked) if each.operation in ("close", "open")]
    return result, calls


def test_it_is_undone_when_its_time_is_up_and_no_grace_runs_meanwhile(tmp_path):
    result, (close, undo) = closing(tmp_path, {"do": {"operation": "close", "for": 60}})
    assert (result.verdict, undo.operation, round(undo.t - close.t)) == ("pass", "open", 60)
    assert result.accounts.refused > 30


@pytest.mark.parametrize("ending", [[], ["heal", {"sleep": 5}]])
def test_a_heal_or_the_settle_undoes_it(tmp_path, ending):
    result, (_, undo) = closing(tmp_path, {"do": "close"}, *ending)
    assert (result.verdict, result.faults[0].until >= undo.t) == ("pass", True)
    assert (events(result, e.SettleBegan)[0].t - undo.t > 4) == bool(ending)


def test_the_undo_goes_to_whoever_leads_by_then(tmp_path):
    result, (close, undo) = closing(tmp_path, {"do": "close"}, {"kill": "leader"}, {"sleep": 5})
    assert (result.verdict, undo.node != close.node) == ("pass", True)


def test_an_undo_with_nobody_to_ask_waits_for_the_settle(tmp_path):
    branches = [[{"do": {"operation": "close", "for": 3}}], [{"sleep": 1}, {"kill": "controllers"}]]
    result, calls = closing(tmp_path, {"parallel": branches})
    assert (result.verdict, len(calls)) == ("pass", 2)


def test_a_tolerated_fault_still_stays_for_the_settle(tmp_path):
    result, (_, undo) = closing(tmp_path, {"kill": "follower"}, {"do": "close"})
    first_settle = events(result, e.SettleEnded)[0]
    assert (result.verdict, undo.t < first_settle.t <= result.faults[0].until) == ("pass", True)


def test_a_tolerated_fault_that_must_make_way_is_a_doubt(tmp_path):
    steps = [{"do": {"operation": "close", "nodes": "leader", "as": "it"}}, {"kill": "it"}]
    assert "could not stay for the settle" in closing(tmp_path, *steps)[0].doubts[0]


def test_a_heal_that_finds_nobody_takes_effect_once_a_node_is_back(tmp_path):
    steps = [{"do": "close"}, {"kill": "controllers"}, "heal", {"sleep": 1}, "start", {"sleep": 20}]
    result, (_, undo) = closing(tmp_path, *steps)
    assert (result.verdict, events(result, e.SettleBegan)[0].t - undo.t > 10) == ("pass", True)


def test_the_same_operation_is_not_in_force_twice(tmp_path):
    close = {"operation": "close", "for": 3, "optional": True}
    result, calls = closing(
        tmp_path, {"parallel": [[{"do": close}], [{"sleep": 1}, {"do": close}]]}
    )
    assert (result.verdict, len(calls)) == ("pass", 2)


def test_a_refusal_after_a_restart_means_that_it_is_undone(tmp_path):
    def forget_at_the_kill(host):
        host.clock.sleep(12)
        host.clusters[0].closed = False

    steps = [{"do": "close"}, {"restart": "controllers"}, {"sleep": 15}]
    result, _ = closing(tmp_path, *steps, defects=["stays-closed"], meanwhile=forget_at_the_kill)
    assert (result.verdict, result.doubts) == ("pass", [])


@pytest.mark.parametrize("meanwhile", [[], [{"restart": "w1"}]])
def test_an_undo_that_is_refused_is_a_doubt_and_blames_nobody(tmp_path, meanwhile):
    result, _ = closing(tmp_path, {"do": "close"}, *meanwhile, defects=["stays-closed"])
    assert (result.verdict, result.findings) == ("inconclusive", [])
    assert "could not be undone: open was not accepted" in result.doubts[0]
