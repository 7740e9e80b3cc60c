"""Waivers, `expect` and the exit status."""

import msgspec
import pytest

from chaos.checks.judging.verdict import as_a_series
from chaos.history import events as e
from chaos.history.result import Result, worst
from tests.checks.story import (
    at,
    exits,
    heal,
    judge_history,
    kill,
    partition,
    polls,
    rebuild,
    story,
    submit,
)

STUCK = at(0, scheduler={"j1": "running", "j2": "running"}) + polls(until=7)
CRASH = at(8, exits("backup", 1))
DOUBT = at(1, e.Doubted("a wait timed out"))


def waiver(match="stuck-running on scheduler: *", **more):
    return [{"match": match, "reason": "Known"} | more]


def outcome(*moments, **experiment):
    result = story(*moments, **experiment).result
    return result.verdict, result.exit


def test_finding_outranks_a_doubt_and_a_doubt_a_pass():
    assert outcome(polls(until=1)) == ("pass", 0)
    assert outcome(DOUBT) == ("inconclusive", 3)
    assert outcome(STUCK, DOUBT) == ("fail", 1)


def test_over_several_runs_bad_input_outranks_a_violation_and_that_a_doubt():
    assert [worst(each) for each in ([0, 3, 1, 2], [0, 3, 1], [0, 3], [0])] == [2, 1, 3, 0]


def test_check_that_is_off_finds_nothing():
    history = story(STUCK, checks={"stuck-running": False})
    assert (history.is_quiet, history.status("stuck-running")) == (True, "off")


def test_waived_finding_passes_and_stays_in_the_result():
    history = story(STUCK, waivers=waiver(ticket="BUG-1"))
    (finding,), (used,) = history.findings, history.result.waivers
    assert (history.result.verdict, history.status("stuck-running")) == ("pass", "waived")
    assert (finding.waived, finding.evidence["waiver"]) == (True, "Known")
    assert (used.status, used.ticket) == ("used", "BUG-1")
    assert not history.judge.has_violation()


@pytest.mark.parametrize(
    ("waivers", "status", "verdict"),
    [
        (waiver("stuck-running"), "unused", "fail"),
        (waiver("*", check="leak"), "unused", "fail"),
        (waiver("*", check="stuck-running"), "used", "pass"),
        (waiver(expires="2030-06-14"), "expired", "fail"),
        (waiver(expires="2030-06-15"), "used", "pass"),
        (waiver(at_most=1), "exceeded", "fail"),
        (waiver(at_most=2), "used", "pass"),
    ],
)
def test_waiver_applies_only_within_its_terms(waivers, status, verdict):
    result = story(STUCK, waivers=waivers).result
    assert (result.waivers[0].status, result.verdict) == (status, verdict)


def test_signature_with_brackets_can_be_pasted_as_a_waiver():
    history = story(
        at(1, e.Logged("backup", "fatal", ["[Ff]atal"])),
        checks={"log": {"forbid": ["[Ff]atal"]}},
        waivers=waiver("log on controllers: logs [Ff]atal"),
    )
    assert history.status("log") == "waived"


def test_waiver_covers_neither_other_findings_nor_doubts():
    assert outcome(STUCK, CRASH, waivers=waiver()) == ("fail", 1)
    assert outcome(STUCK, DOUBT, waivers=waiver("*")) == ("inconclusive", 3)


def test_waiver_does_not_cover_a_job_that_goes_on_to_be_stuck_for_another_reason():
    history = story(
        STUCK,
        at(9, controller={"j1": "cancelled"}),
        polls(until=20),
        waivers=waiver("*absent at its authority"),
    )
    assert [each.signature for each in history.result.violations] == [
        "stuck-running on scheduler: running, but cancelled at its authority"
    ]


@pytest.mark.parametrize(
    ("moments", "may_fail", "verdict", "status", "unmet"),
    [
        (STUCK, [], "fail", 0, []),
        (STUCK + DOUBT, [], "fail", 0, []),
        (STUCK + CRASH, ["crash"], "fail", 0, []),
        (STUCK + CRASH, [], "fail", 1, ["crash failed too"]),
        (polls(until=1), [], "pass", 1, ["stuck-running found nothing"]),
        (CRASH, ["crash"], "fail", 1, ["stuck-running found nothing"]),
        (DOUBT, [], "inconclusive", 3, ["stuck-running found nothing"]),
        (DOUBT + CRASH, [], "fail", 1, ["stuck-running found nothing", "crash failed too"]),
    ],
)
def test_expect_changes_the_exit_status_and_not_the_verdict(
    moments, may_fail, verdict, status, unmet
):
    result = story(moments, expect={"fail": ["stuck-running"], "may_fail": may_fail}).result
    assert (result.verdict, result.exit, result.unmet) == (verdict, status, unmet)
    assert result.expected == (status == 0)


def test_waived_finding_meets_expect_and_surprises_nobody():
    expect = {"fail": ["stuck-running"]}
    assert outcome(STUCK, CRASH, expect=expect, waivers=waiver("*")) == ("pass", 0)


def test_same_cause_on_a_rebuilt_cluster_is_the_same_finding():
    again = at(9, rebuild(), scheduler={"j7": "running"})
    (finding,) = story(STUCK, again, polls(until=16)).findings
    assert (finding.count, finding.evidence["subjects"]) == (3, ["job j1", "job j2", "job j7"])


def test_stored_history_is_judged_as_the_live_one_was():
    live = story(STUCK, at(1, kill("backup"), submit("j3")), polls(until=9))
    stored = msgspec.json.decode(msgspec.json.encode(live.history), type=list[e.AnyEvent])
    result = judge_history(live.judge.scenario, stored)
    assert result == live.result
    assert msgspec.json.decode(msgspec.json.encode(result), type=Result) == result


@pytest.mark.parametrize(
    ("expect", "status"),
    [
        ({"fail": ["stuck-running"], "match": ["*absent at its authority"]}, 0),
        ({"match": ["stuck-running on scheduler: *"]}, 0),
        ({"fail": ["stuck-running"], "match": ["*pending at its authority"]}, 1),
        ({"fail": ["stuck-running"], "match": ["*absent*", "*pending*"]}, 1),
    ],
)
def test_expect_can_ask_for_a_signature(expect, status):
    assert outcome(STUCK, expect=expect) == ("fail", status)


@pytest.mark.parametrize(
    "trouble",
    [
        [partition("backup", effective=False, why="packets pass"), heal()],
        [partition("backup", effective=False), heal()],
        [partition("backup", idle=True), heal()],
    ],
)
def test_expect_is_not_met_by_a_run_whose_faults_did_not_happen(trouble):
    result = story(at(0, *trouble), STUCK, expect={"fail": ["stuck-running"]}).result
    assert (result.verdict, result.exit) == ("fail", 3)
    assert result.unmet[0].startswith("the finding may have another cause: ")


@pytest.mark.parametrize("kind", ["internal", "fault"])
def test_expect_is_not_met_beside_a_grave_doubt(kind):
    doubt = at(0, e.Doubted("trouble", kind))
    result = story(doubt, STUCK, expect={"fail": ["stuck-running"]}).result
    assert (result.verdict, result.exit) == ("fail", 3)
    assert result.unmet == ["what was expected showed, but so did a doubt: trouble"]


def test_one_hit_in_a_series_excuses_a_miss_but_no_internal_error():
    runs = [STUCK, polls(until=1), DOUBT, at(1, e.Doubted("internal error", "internal")), CRASH]
    results = [story(run, expect={"fail": ["stuck-running"]}).result for run in runs]
    assert [result.exit for result in as_a_series(results)] == [0, 0, 0, 3, 1]


def test_targets_waiver_covers_a_finding_unless_the_experiment_expects_it():
    target = {"waivers": waiver("crash on *") + waiver("never met")}

    def crashed(**experiment):
        return story(at(1, exits("backup", 1)), target=target, **experiment).result

    result = crashed()
    assert (result.violations, [each.status for each in result.waivers]) == ([], ["used"])
    for expect in {"fail": ["crash"]}, {"match": ["crash on controllers: *"]}:
        result = crashed(expect=expect)
        assert (result.verdict, result.exit, result.waivers) == ("fail", 0, [])
