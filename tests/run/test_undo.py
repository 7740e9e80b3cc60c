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


def test_an_undo_that_is_refused_is_a_doubt_and_blames_nobody(tmp_path):
    result, _ = closing(tmp_path, {"do": "close"}, defects=["stays-closed"])
    assert (result.verdict, result.findings) == ("inconclusive", [])
    assert "could not be undone: open was not accepted" in result.doubts[0]
