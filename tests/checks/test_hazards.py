"""One rule for every hazard: it can turn a finding into a doubt, and can do nothing else."""

import pytest

from chaos.history import events as e
from tests.checks.periodic import BEGINS, PERIODIC, tick
from tests.checks.story import (
    LEDGER,
    ask,
    at,
    exits,
    fault,
    heal,
    polls,
    run_ends,
    run_starts,
    story,
    submit,
)


def overload(start, end):
    return [x for second in range(start + 1, end + 1) for x in at(second, e.Overloaded(20))]


def stalls(start, end):
    seconds = range(start + 1, end + 1)
    return [x for second in seconds for x in at(second, e.Stalled(1.1, "the harness slept"))]


def outage(start, end):
    return at(start, e.ServiceExited("database", 1)) + at(end, e.ServiceStarted("database"))


def clock(start, end):
    """The fault itself is long over when the time in question begins."""
    return at(1, fault("clock", "skewed", "backup", offset=end - 2)) + at(2, heal())


HAZARDS = {
    overload: "the machine was overloaded",
    stalls: "the harness slept",
    outage: "the service database was down",
    clock: "a clock had been ahead",
}
CONTROLLER = {"groups": ["controllers"]}
NODES = {"controller": CONTROLLER, "backup": CONTROLLER, "scheduler": {"supervised": True}}
RUNS = at(10, submit("j"), controller={"j": "running"})
STUCK = at(0, both={"j1": "running"}) + at(40, controller={"j1": "pending"})
TICKS = [at(second, tick(second)) for second in range(3, 70, 3) if second != 45]
SYMPTOMS = {
    "outlasts its grace": ([STUCK, at(48, scheduler={"j1": None})], {}),
    "job fails": ([RUNS, at(44, controller={"j": "failed"})], {}),
    "job is lost": ([RUNS, at(44, controller={"j": "lost"})], {}),
    "assert fails": ([at(46, e.Asserted("job j succeeded", False, 41))], {}),
    "node exits": ([at(44, exits("scheduler", 1), e.NodeUp("scheduler"))], {"nodes": NODES}),
    "ticks are skipped": ([BEGINS, *TICKS], PERIODIC),
}


def told(symptom, *hazard, **experiment):
    moments, target = SYMPTOMS[symptom]
    return story(*moments, *hazard, polls(until=69), target=target, **experiment)


@pytest.mark.parametrize("symptom", SYMPTOMS)
@pytest.mark.parametrize("hazard", HAZARDS)
def test_near_a_hazard_a_finding_is_a_doubt_that_has_its_signature_and_names_the_hazard(
    symptom, hazard
):
    (signature,) = told(symptom).signatures
    history = told(symptom, hazard(40, 48))
    (doubt,) = [each for each in history.result.doubt_details if each.kind != "unaccounted"]
    assert (history.findings, doubt.signature) == ([], signature)
    assert doubt.message.startswith(HAZARDS[hazard])


@pytest.mark.parametrize("symptom", SYMPTOMS)
@pytest.mark.parametrize("hazard", HAZARDS)
def test_hazard_that_is_long_past_explains_nothing(symptom, hazard):
    history = told(symptom, hazard(12, 20))
    assert (history.signatures, history.doubts) == (told(symptom).signatures, [])


@pytest.mark.parametrize("hazard", HAZARDS)
def test_symptom_that_outlasts_its_grace_after_the_hazard_is_a_finding_and_no_doubt(hazard):
    history = story(STUCK, hazard(40, 48), polls(until=56))
    assert (history.subjects("stuck-running"), history.doubts) == (["job j1"], [])


@pytest.mark.parametrize("hazard", HAZARDS)
def test_lost_job_that_is_found_again_is_no_doubt(hazard):
    assert told("job is lost", hazard(40, 48), at(46, controller={"j": "running"})).is_quiet


@pytest.mark.parametrize("hazard", HAZARDS)
def test_what_no_fault_would_explain_no_hazard_does(hazard):
    history = story(at(44, exits("scheduler", 139)), hazard(40, 48), target={"nodes": NODES})
    assert history.subjects("crash") == ["node scheduler"]


def test_short_stalls_that_keep_coming_cannot_hide_a_stuck_job():
    often = [at(second, e.Stalled(1.1, "the harness slept")) for second in range(41, 100, 3)]
    history = story(STUCK, *often, at(100, scheduler={"j1": None}), polls(until=102))
    assert history.result.verdict == "inconclusive"


def test_overload_while_a_job_waits_does_not_explain_its_run_after_a_cancel():
    def cancelled(overloaded_at):
        waits = at(6, submit("j"), controller={"j": "pending"})
        cancel = at(10, ask("cancel", "j"), controller={"j": "cancelled"})
        run = at(12, run_starts("j")) + at(15, run_ends("j"))
        hazard = at(overloaded_at, e.Overloaded(20))
        return story(waits, cancel, run, hazard, polls(until=20), target=LEDGER)

    assert cancelled(7).signatures == ["outcome on controllers: cancelled, but a run starts later"]
    assert (cancelled(13).findings, cancelled(13).result.verdict) == ([], "inconclusive")


@pytest.mark.parametrize("symptom", ["outlasts its grace", "job is lost"])
def test_doubted_symptom_counts_as_a_doubt_raised_and_does_not_spoil_its_cluster(symptom):
    moments, _ = SYMPTOMS[symptom]
    for until in range(47, 52):
        judge = story(*moments[:2], overload(40, 48), polls(until), ends=False).judge
        assert judge.persisting() == []
    assert judge.doubts_raised == 1


def waiver(**keys):
    return [{"match": "continuity on *", "reason": "Known"} | keys]


def test_waiver_covers_the_doubt_that_its_finding_has_become():
    result = told("job fails", overload(40, 48), waivers=waiver()).result
    assert (result.verdict, result.waivers[0].status) == ("pass", "used")
    assert [each.kind for each in result.waived_doubts] == ["overload"]


def test_doubts_count_against_the_limit_of_a_waiver():
    earlier = at(10, submit("k"), controller={"k": "running"}) + at(20, controller={"k": "failed"})
    assert told("job fails", earlier, waivers=waiver(at_most=1)).result.verdict == "fail"
    result = told("job fails", earlier, overload(40, 48), waivers=waiver(at_most=1)).result
    assert result.verdict == "inconclusive"


def test_hazard_cannot_hide_a_finding_that_a_known_bug_does_not_expect():
    def status(*hazard, **more):
        crash = at(20, exits("backup", 1), e.NodeUp("backup"))
        return told("job fails", crash, *hazard, expect={"fail": ["crash"]} | more).result.exit

    assert (status(), status(overload(40, 48))) == (1, 3)
    assert status(outage(40, 48), may_fail=["continuity"]) == 0
