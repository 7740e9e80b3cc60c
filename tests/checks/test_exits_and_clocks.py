"""What the checks allow for a node that a fault may end, and for a clock that steps back."""

import pytest

from chaos.history import events as e
from tests.checks.story import at, exits, fault, heal, partition, pause, polls, reads, story

CRASH = ["crash on scheduler: exits with status 1"]
SILENT = ["unresponsive on scheduler: no answer for jobs"]


@pytest.mark.parametrize("effect", ["failing", "part"])
@pytest.mark.parametrize(("second", "found"), [(2, []), (4, []), (60, CRASH)])
def test_a_damaged_node_may_exit_under_the_fault_and_just_after_it(effect, second, found):
    moments = {1: fault("x", effect, "scheduler"), 3: heal(), second: exits("scheduler", 1)}
    assert story(*(at(when, moments[when]) for when in sorted(moments))).signatures == found


def test_a_damage_excuses_no_other_node_and_no_later_life():
    damage = at(1, fault("disk-error", "failing", "scheduler"))
    assert story(damage, at(2, exits("backup", 1))).subjects("crash") == ["node backup"]
    again = at(3, heal(), e.NodeUp("scheduler")), at(4, exits("scheduler", 1))
    assert story(damage, at(2, exits("scheduler", 1)), *again).signatures == CRASH


@pytest.mark.parametrize(
    ("proof", "found"),
    [
        (e.FaultProven(99, True), []),
        (e.FaultProven(99, False), CRASH),
        (e.FaultProven(99, True, spared=["scheduler"]), CRASH),
    ],
)
def test_an_exit_is_a_crash_after_all_if_no_sync_of_that_node_failed(proof, found):
    began = e.FaultBegan(99, "disk-error", "failing", ["scheduler", "backup"])
    assert story(at(1, began), at(2, exits("scheduler", 1)), at(3, proof)).signatures == found


def test_a_fault_that_hit_nothing_does_not_renew_an_old_damage():
    old = at(1, fault("kill", "part", "scheduler")), at(2, heal())
    missed = e.FaultBegan(99, "disk-error", "failing", ["scheduler"])
    late = at(60, missed), at(61, exits("scheduler", 1)), at(62, e.FaultProven(99, False))
    assert story(*old, *late).signatures == CRASH


@pytest.mark.parametrize(("kind", "found"), [("kill", ["node scheduler"]), ("signal", [])])
def test_a_segmentation_fault_is_a_crash_unless_we_sent_it(kind, found):
    damage = at(1, fault(kind, "part", "scheduler"))
    assert story(damage, at(2, exits("scheduler", 139))).subjects("crash") == found


@pytest.mark.parametrize(
    ("supervised", "overloaded_at", "found"),
    [(True, 58, []), (True, 40, CRASH), (False, 58, CRASH)],
)
def test_an_overload_may_be_why_a_supervised_node_gives_up(supervised, overloaded_at, found):
    controller = {"groups": ["controllers"]}
    nodes = {
        "controller": controller,
        "backup": controller,
        "scheduler": {"supervised": supervised},
    }
    moments = at(overloaded_at, e.Overloaded(20)), at(60, exits("scheduler", 1))
    history = story(*moments, target={"nodes": nodes})
    doubted = any(each.endswith("explain this: exits with status 1") for each in history.doubts)
    assert (history.signatures, doubted) == (found, not found)


def silent_after(offset, until, **keys):
    shift = at(1, fault("clock", "skewed", "scheduler", offset=offset))
    stall = at(3, heal(), reads("scheduler", "failed", "jobs"))
    return story(shift, stall, polls(until=until), **keys)


def test_what_is_wrong_until_a_clock_that_was_ahead_has_caught_up_is_a_doubt():
    early, late = silent_after(30, until=36), silent_after(30, until=45)
    said = "a clock had been ahead, which may or may not explain this: no answer for jobs"
    assert (early.signatures, said in early.doubts) == ([], True)
    assert (late.signatures, said in late.doubts) == (SILENT, False)


def test_a_clock_that_was_behind_or_is_tolerated_gets_no_such_time():
    assert silent_after(-30, until=15).signatures == SILENT
    assert (
        silent_after(30, until=15, target={"tolerates": {"skewed": {"all": 1}}}).signatures
        == SILENT
    )


@pytest.mark.parametrize("cause", [pause("backup"), partition("scheduler")])
@pytest.mark.parametrize(("status", "found"), [(1, []), (139, ["node scheduler"])])
def test_a_fault_explains_that_a_supervised_node_gives_up_and_never_its_segfault(
    cause, status, found
):
    controller = {"groups": ["controllers"]}
    nodes = {"controller": controller, "backup": controller, "scheduler": {"supervised": True}}
    history = story(at(1, cause), at(2, exits("scheduler", status)), target={"nodes": nodes})
    assert history.subjects("crash") == found


def test_a_segfault_on_the_way_down_is_a_crash():
    stop = e.FaultBegan(99, "stop", "down", ["scheduler"])
    (finding,) = story(at(1, stop, exits("scheduler", 139))).findings
    assert finding.summary == "scheduler was asked to stop, and broke with status 139"
