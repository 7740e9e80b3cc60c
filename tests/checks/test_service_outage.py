"""The nodes are not blamed while a service that they may need is down."""

from chaos.checks.judging.judge import Judge
from chaos.checks.judging.settling import unsettled
from chaos.history import events as e
from tests.checks.periodic import BEGINS, PERIODIC, tick
from tests.checks.story import (
    at,
    exits,
    heal,
    partition,
    polls,
    reads,
    scenario,
    story,
    submit,
)

REQUEUED = at(0, both={"j1": "running"}) + at(4, controller={"j1": "pending"})
DATABASE_DOWN = at(6, e.ServiceExited("database", 1))
DATABASE_BACK = at(30, e.ServiceStarted("database"))


def test_symptom_that_ends_once_a_service_is_back_is_a_doubt_and_no_finding():
    cured = at(33, scheduler={"j1": None})
    told = story(REQUEUED, DATABASE_DOWN, DATABASE_BACK, cured, polls(until=40))
    (doubt,) = told.doubts
    assert (told.findings, "the service database was down" in doubt) == ([], True)


def test_symptom_that_outlasts_its_grace_once_the_service_is_back_is_a_finding():
    told = story(REQUEUED, DATABASE_DOWN, DATABASE_BACK, polls(until=40))
    assert (told.subjects("stuck-running"), told.doubts) == (["job j1"], [])


def test_service_that_never_comes_back_cannot_make_a_pass():
    told = story(REQUEUED, DATABASE_DOWN, polls(until=40))
    assert any("the service database was down" in doubt for doubt in told.doubts)


def test_symptom_that_ends_within_its_grace_raises_no_doubt():
    back = at(8, e.ServiceStarted("database"))
    told = story(REQUEUED, DATABASE_DOWN, back, at(9, scheduler={"j1": None}), polls(until=20))
    assert told.is_quiet


def test_assert_that_fails_during_the_outage_is_a_doubt_and_after_it_a_finding():
    def asserted(since):
        unmet = at(40, e.Asserted("job v succeeded", False, since))
        return story(DATABASE_DOWN, DATABASE_BACK, unmet, polls(until=41))

    (doubt,) = asserted(since=25).doubts
    assert (asserted(since=25).findings, "database was down" in doubt) == ([], True)
    assert [each.check for each in asserted(since=31).findings] == ["assert"]


def test_recovery_that_the_outage_delayed_is_a_doubt():
    fault = at(4, partition("scheduler")) + at(5, heal())
    waits = at(7, submit("j", runtime=0), controller={"j": "pending"})
    done = at(31, controller={"j": "succeeded"})
    checks = {"recovery-time": {"job": "10s"}}
    told = story(fault, DATABASE_DOWN, waits, DATABASE_BACK, done, polls(until=40), checks=checks)
    assert told.findings == []
    assert any(
        "database was down" in each and "no finished job in time" in each for each in told.doubts
    )


def test_job_that_fails_is_a_doubt_only_if_the_service_was_down_in_its_life():
    def fails(submitted, failed):
        runs = at(submitted, submit("j"), controller={"j": "running"})
        moments = runs, at(failed, controller={"j": "failed"}), DATABASE_DOWN, DATABASE_BACK
        return story(*sorted(moments, key=lambda each: each[0][0]), polls(until=50))

    for told in fails(2, 8), fails(2, 33):
        (doubt,) = told.doubts
        assert (told.findings, "database was down" in doubt) == ([], True)
    for told in fails(2, 4), fails(31, 33):
        assert (told.subjects("continuity"), told.doubts) == (["job j"], [])


def test_settle_waits_for_the_service():
    def awaited(*moments):
        judge = Judge(scenario())
        for event in story(*moments, polls(until=40)).history:
            judge.feed(event)
        return list(unsettled(judge, 35))

    assert "the service database is down" in awaited(DATABASE_DOWN)
    assert "the service database is down" not in awaited(DATABASE_DOWN, DATABASE_BACK)


def test_rule_is_judged_by_the_outage_at_its_poll_however_late_it_is_concluded():
    checks = {"rules": {"idle": {"never": "jobs[?state=='pending']", "for": "2s"}}}
    waits, done = at(7, controller={"j": "pending"}), at(20, controller={"j": "succeeded"})
    told = story(DATABASE_DOWN, waits, done, DATABASE_BACK, polls(until=40), checks=checks)
    judge, looks = Judge(scenario(checks=checks)), []
    judge.defer = looks.append
    for event in told.history:
        judge.feed(event)
    for look in looks:
        judge.conclude(look, look.look())
    assert (judge.result().findings, told.findings) == ([], [])
    assert any("database was down" in each for each in judge.result().doubts)


def test_job_that_is_lost_in_the_outage_is_a_doubt_unless_it_is_found_again():
    lost = at(2, submit("j"), controller={"j": "running"}), DATABASE_DOWN
    lost += (at(8, controller={"j": "lost"}),)
    told = story(*lost, DATABASE_BACK, polls(until=50))
    assert told.findings == []
    assert any("database was down" in each and "is lost" in each for each in told.doubts)
    found = at(9, controller={"j": "running"})
    told = story(*lost, found, DATABASE_BACK, polls(until=50))
    assert (told.subjects("continuity"), told.doubts) == ([], [])


def test_waived_finding_on_one_group_leaves_the_doubt_about_another():
    def mute(node, start, end):
        return at(start, reads(node, "failed", "metrics")) + at(end, reads(node, "ok", "metrics"))

    moments = DATABASE_DOWN, mute("backup", 7, 29), DATABASE_BACK, mute("scheduler", 35, 50)
    waivers = [{"match": "unresponsive on scheduler: *", "reason": "Known"}]
    told = story(*moments, polls(until=60), waivers=waivers)
    (finding,) = told.findings
    assert (finding.waived, told.result.verdict) == (True, "inconclusive")


def test_supervised_node_that_gives_up_in_the_outage_is_a_doubt_and_later_a_crash():
    controller = {"groups": ["controllers"]}
    nodes = {"controller": controller, "backup": controller, "scheduler": {"supervised": True}}

    def exits_at(*seconds, status=1):
        ends = [at(each, exits("scheduler", status), e.NodeUp("scheduler")) for each in seconds]
        moments = sorted([*ends, DATABASE_DOWN, DATABASE_BACK], key=lambda each: each[0][0])
        return story(*moments, polls(until=60), target={"nodes": nodes})

    for told in exits_at(16), exits_at(16, 18, 20, 22, 24), exits_at(32):
        assert told.findings == []
        assert any("database was down" in each and "exits" in each for each in told.doubts)
    assert exits_at(45).subjects("crash") == ["node scheduler"]
    assert exits_at(16, status=139).subjects("crash") == ["node scheduler"]
    looping = exits_at(*range(16, 50, 2))
    assert any("keeps exiting" in each for each in looping.signatures)


def ticking(*moments, skipped=(), failed=(), **experiment):
    ticks = [
        at(second, tick(second, "failed" if second in failed else "succeeded"))
        for second in range(3, 80, 3)
        if second not in skipped
    ]
    moments = BEGINS, DATABASE_DOWN, DATABASE_BACK, *moments, *ticks, polls(until=80)
    return story(*moments, target=PERIODIC, **experiment)


def test_skipped_tick_is_a_doubt_in_the_outage_and_a_finding_once_it_is_over():
    for skipped in (9,), (21, 24), (33,):
        told = ticking(skipped=skipped)
        assert told.findings == []
        assert any("database was down" in each and "never fires" in each for each in told.doubts)
    assert ticking(skipped=(54, 57)).signatures == ["schedule on controllers: a tick never fires"]
    assert ticking().is_quiet


def test_tick_that_is_made_up_after_the_outage_raises_no_doubt():
    assert ticking(at(32, tick(27)), skipped=(27,)).is_quiet


def test_outage_excuses_no_tick_of_a_system_that_promises_them_all():
    told = ticking(skipped=(21,), checks={"schedule": {"outage": "all"}})
    assert told.signatures == ["schedule on controllers: a tick never fires"]


def test_tick_that_failed_unseen_in_the_outage_is_a_doubt_and_a_later_one_a_finding():
    blind = at(29, reads("controller", "failed", "jobs")), at(32, reads("controller", "ok", "jobs"))
    told = ticking(*blind, failed=(30,))
    assert told.findings == []
    assert any("database was down" in each and "fails" in each for each in told.doubts)
    assert ticking(*blind, failed=(39,)).subjects("continuity") == ["job t39"]
