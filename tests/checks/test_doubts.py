import pytest

from chaos.history import events as e
from tests.checks.story import (
    at,
    heal,
    judge_history,
    kill,
    partition,
    polls,
    reads,
    rebuild,
    scenario,
    story,
    submit,
    worker,
)

BUSY = at(0, submit("j1"), both={"j1": "running"})


@pytest.mark.parametrize(
    ("happenings", "doubt"),
    [
        (
            [partition("scheduler", effective=False, why="packets pass"), heal()],
            "partition of scheduler did not take effect: packets pass",
        ),
        (
            [e.FaultBegan(99, "pause", "paused", ["backup"]), e.FaultEnded(99, ["backup"])],
            "pause of backup was never shown to take effect",
        ),
        (
            [partition("scheduler"), heal(undone=False, why="no sidecar")],
            "partition of scheduler could not be undone: no sidecar",
        ),
        ([e.FaultSkipped("kill", "there is no leader")], "kill hit nothing: there is no leader"),
        ([e.Doubted("a wait timed out")], "a wait timed out"),
        ([e.Stalled(4, "the harness slept")], "the harness slept for 4.0s, up to 1.0s"),
        ([submit("j1", "refused"), submit("j2", "unknown")], "the workload got no job accepted"),
        (
            [worker("w1", "unknown", raw="MAINT")],
            "the raw worker state 'MAINT' is not in the target's `states`",
        ),
        ([reads("backup", "failed", "tasks")], "the tasks of backup could not be read: timed out"),
        (
            [partition("scheduler", idle=True), heal()],
            "every fault was idle: no traffic met it on its links",
        ),
        ([e.Withheld("no node could take them")], "the workload got no job accepted"),
        ([e.RoundBegan(1)], "no fault took effect in round 1"),
    ],
)
def test_doubt_makes_a_run_with_no_finding_inconclusive(happenings, doubt):
    history = story(at(1, *happenings))
    assert history.doubts == [doubt]
    assert (history.result.verdict, history.result.exit) == ("inconclusive", 3)


@pytest.mark.parametrize(
    "moments",
    [
        pytest.param(at(1, e.FaultSkipped("kill", "no leader", optional=True)), id="optional"),
        pytest.param(at(1, e.Stalled(1, "the harness slept")), id="short stall"),
        pytest.param(BUSY + at(1, submit("j2", "refused")), id="some jobs refused"),
        pytest.param(
            at(1, reads("backup", "failed")) + at(3, reads("backup", "ok")), id="a read cleared"
        ),
        pytest.param(at(1, e.RoundBegan(1), kill("backup")), id="a round with a fault"),
    ],
)
def test_hiccup_is_no_doubt(moments):
    assert story(moments).is_quiet


def test_probe_does_not_stand_in_for_the_workload():
    probe = at(2, submit("p", probe=True), both={"p": "succeeded"})
    assert story(at(1, submit("j1", "refused")), probe).doubts == [
        "the workload got no job accepted"
    ]


def test_each_round_needs_a_fault_of_its_own():
    history = story(
        at(1, e.RoundBegan(1), kill("backup"), heal()),
        at(2, e.RoundBegan(2), e.FaultSkipped("kill", "no leader", optional=True)),
        at(3, e.RoundBegan(3), kill("backup")),
    )
    assert history.doubts == ["no fault took effect in round 2"]


def test_fault_that_could_not_be_undone_is_not_blamed_on_the_cluster():
    stuck = at(1, partition("scheduler"), heal(undone=False), scheduler={"j1": "running"})
    assert story(stuck, polls(until=30)).signatures == []


def test_history_cut_short_at_any_point_never_passes():
    whole = story(BUSY, at(1, kill("backup")), at(2, heal(), both={"j1": "succeeded"}))
    assert whole.result.verdict == "pass"
    verdicts = {
        judge_history(whole.judge.scenario, whole.history[:length]).verdict
        for length in range(len(whole.history))
    }
    assert verdicts == {"inconclusive"}


def test_cluster_that_never_became_ready_is_a_doubt_and_its_exit_no_crash():
    history = [e.NodeUp("backup"), e.NodeDown("backup", 1), e.Ended()]
    result = judge_history(scenario(), history)
    assert (result.findings, result.doubts) == ([], ["the cluster never became ready"])


def test_check_that_met_no_occasion_is_a_doubt_only_if_the_experiment_names_it():
    assert story(BUSY).is_quiet
    assert story(BUSY, checks={"lineage": False}).is_quiet
    assert story(BUSY, checks={"lineage": True}).doubts == [
        "the check lineage is named by the experiment, but had nothing to judge"
    ]


def test_stored_run_that_ends_inside_a_longer_grace_does_not_pass():
    stuck = story(
        at(0, scheduler={"j1": "running"}),
        at(1, e.SettleBegan(), submit("p", probe=True), both={"p": "succeeded"}),
        at(8, e.SettleEnded()),
    )
    lenient = scenario(checks={"stuck-running": {"grace": 60}})
    assert stuck.result.verdict == "fail"
    assert judge_history(lenient, stuck.history).doubts == [
        "the run ended before the grace did: "
        "scheduler shows job j1 running, but controller does not list it"
    ]


@pytest.mark.parametrize(
    ("later", "why"),
    [
        (at(2, partition("scheduler")), "the cluster was not calm"),
        (
            at(2, partition("scheduler")) + at(28, heal()),
            "a fault or a restart had begun its grace afresh",
        ),
        (
            at(2, reads("scheduler", "unreadable", "jobs")),
            "the reads did not show whether it lasted",
        ),
    ],
)
def test_old_symptom_that_is_still_open_says_what_held_up_its_grace(later, why):
    history = story(at(0, scheduler={"j1": "running"}), later, polls(until=30))
    assert history.loose_ends == [
        f"the run ended with this undecided after 30s, as {why}: "
        "scheduler shows job j1 running, but controller does not list it"
    ]


def test_flood_of_doubts_is_capped():
    assert len(story(at(1, *(e.Doubted(f"doubt {n}") for n in range(500)))).doubts) == 50


def test_flood_of_doubts_hides_no_other_kind():
    flood = [e.Doubted(f"doubt {n}") for n in range(500)]
    assert "it broke" in story(at(1, *flood, e.Doubted("it broke", "internal"))).doubts


def test_doubt_has_its_kind_time_and_place():
    result = story(
        at(4, partition("scheduler", effective=False, why="packets pass"), heal())
    ).result
    (doubt,) = result.doubt_details
    assert (doubt.kind, round(doubt.at), doubt.node, doubt.step) == (
        "fault",
        4,
        "scheduler",
        "partition",
    )
    assert result.doubts == [doubt.message]


def test_long_blindness_is_not_forgiven_by_a_good_read():
    def blind(seconds, outcome="unreadable", **experiment):
        spell = at(1, reads("scheduler", outcome, "jobs")) + at(
            1 + seconds, reads("scheduler", "ok", "jobs")
        )
        return story(spell, polls(until=30), **experiment).doubts

    doubt = "the jobs of scheduler could not be read: timed out"
    assert (blind(4), blind(7)) == ([], [doubt])
    assert blind(7, "failed", checks={"unresponsive": False}) == [doubt]


def test_symptom_that_is_open_at_a_rebuild_is_a_doubt():
    history = story(at(0, scheduler={"j1": "running"}), at(3, rebuild()), polls(until=30))
    assert history.result.doubts == [
        "the cluster's life ended before the grace did: "
        "scheduler shows job j1 running, but controller does not list it"
    ]


def test_symptom_that_went_out_of_sight_was_not_seen_to_end():
    history = story(at(0, scheduler={"j1": "running"}), at(3, kill("scheduler")), polls(until=30))
    assert (history.signatures, history.result.verdict) == ([], "inconclusive")


@pytest.mark.parametrize(
    "standstill",
    [
        at(0, submit("j1"), controller={"j1": "pending"}),
        at(0, submit("j1"), controller={"j1": "succeeded"})
        + at(1, e.SettleBegan(), submit("fresh", "refused", probe=True)),
    ],
)
def test_longer_grace_for_progress_does_not_make_a_pass(standstill):
    stuck = story(standstill, at(9, e.SettleEnded()))
    lenient = scenario(checks={"progress": {"grace": 60}})
    assert stuck.status("progress") == "fail"
    assert judge_history(lenient, stuck.history).verdict == "inconclusive"


def test_fresh_job_that_we_never_sent_is_not_held_against_the_cluster():
    assert story(at(1, e.SettleBegan()), at(20, e.SettleEnded())).signatures == []


def test_plugin_that_the_run_had_and_this_machine_lacks_is_a_doubt():
    history = story(polls(until=1)).history
    history[0].plugins = ["queue-limit"]
    assert judge_history(scenario(), history).doubts == [
        "the run's check queue-limit is not installed here"
    ]
