from tests.checks.story import (
    LEDGER,
    OWNERS,
    RESTARTS_ALLOWED,
    at,
    heal,
    kill,
    leads,
    partition,
    polls,
    reads,
    row,
    run_ends,
    run_falls_silent,
    run_starts,
    story,
    submit,
)

REQUEUED = at(0, both={"j1": "running"}) + at(4, controller={"j1": "pending"})
CUT_OFF = at(1, partition("scheduler"))


def test_job_requeued_during_a_cut_is_stuck_once_the_grace_has_passed():
    history = story(REQUEUED, CUT_OFF, at(8, heal()), polls(until=14))
    assert history.signatures == [
        "stuck-running on scheduler: running, but pending at its authority"
    ]
    (finding,) = history.findings
    assert finding.summary == "scheduler shows job j1 running, but controller shows it pending"
    assert finding.evidence["views"] == {"controller": "pending", "scheduler": "running"}
    assert [what for _, who, what in finding.evidence["trail"] if who == "controller"] == [
        "running",
        "pending",
    ]
    assert 13 <= finding.at < 15


def test_scheduler_that_catches_up_within_the_grace_is_fine():
    history = story(
        REQUEUED, CUT_OFF, at(8, heal()), at(12, scheduler={"j1": None}), polls(until=30)
    )
    assert history.is_quiet
    assert history.status("stuck-running") == "pass"


def test_time_under_a_fault_does_not_count():
    assert story(REQUEUED, CUT_OFF, at(40, heal()), polls(until=44)).is_quiet


def test_time_under_a_tolerated_fault_counts():
    history = story(REQUEUED, at(1, kill("backup")), polls(until=11))
    assert history.subjects("stuck-running") == ["job j1"]


def test_grace_starts_afresh_with_each_fault_even_a_tolerated_one():
    moments = REQUEUED, at(8, kill("backup")), at(12, heal())
    assert story(*moments, polls(until=16)).is_quiet
    assert story(*moments, polls(until=18)).subjects("stuck-running") == ["job j1"]


def test_view_that_cannot_be_read_proves_nothing():
    for node in ("scheduler", "controller"):
        history = story(REQUEUED, at(6, reads(node, "unreadable", "jobs")), polls(until=30))
        assert history.signatures == []
        assert history.result.verdict == "inconclusive"


def test_failed_read_in_between_does_not_hide_a_stuck_job():
    flaky = at(6, reads("scheduler", "failed")) + at(8, reads("scheduler", "ok"))
    assert story(REQUEUED, flaky, polls(until=10)).signatures == []
    assert story(REQUEUED, flaky, polls(until=12)).subjects("stuck-running") == ["job j1"]


def test_symptom_that_only_failed_reads_kept_from_being_a_finding_is_a_doubt():
    flaky = at(6, reads("scheduler", "failed")) + at(8, reads("scheduler", "ok"))
    history = story(REQUEUED, flaky, at(11, scheduler={"j1": "pending"}), polls(until=14))
    assert history.signatures == []
    (doubt,) = history.result.doubts
    assert doubt.startswith("reads failed, so this may have outlasted its grace: scheduler shows")
    assert story(REQUEUED, flaky, at(9, scheduler={"j1": "pending"}), polls(until=14)).is_quiet


def test_reads_that_fail_every_other_time_only_slow_the_grace():
    for node, topic in (("scheduler", "jobs"), ("controller", "jobs"), ("controller", "leader")):
        flaky = [at(t, reads(node, "ok" if t % 2 else "failed", topic)) for t in range(6, 30)]
        assert story(REQUEUED, *flaky).subjects("stuck-running") == ["job j1"]


def test_with_no_leader_or_two_nothing_is_compared():
    for leaders in ([], ["controller", "backup"]):
        history = story(REQUEUED, at(5, leads(*leaders)), polls(until=30))
        assert history.subjects("stuck-running") == []


def test_new_leaders_view_replaces_the_old_ones():
    takeover = at(5, kill("controller"), leads("backup"), backup={"j1": "running"})
    assert story(REQUEUED, takeover, polls(until=30)).is_quiet


def test_job_that_the_leader_does_not_list_is_stuck():
    history = story(at(0, scheduler={"j1": "running"}), polls(until=7))
    assert history.signatures == [
        "stuck-running on scheduler: running, but absent at its authority"
    ]


def test_job_that_only_the_leader_lists_is_fine():
    assert story(at(0, controller={"j1": "running"}), polls(until=30)).is_quiet


def test_finished_job_that_a_node_runs_again_later_is_stuck():
    history = story(
        at(0, submit("j1"), both={"j1": "succeeded"}),
        at(9, scheduler={"j1": "running"}),
        polls(until=16),
    )
    assert history.signatures == [
        "stuck-running on scheduler: running, but succeeded at its authority"
    ]


def test_job_that_outlives_its_known_runtime_is_stuck():
    running = at(0, submit("j1", runtime=3), both={"j1": "running"})
    assert story(running, polls(until=8)).is_quiet
    assert story(running, polls(until=11)).signatures == [
        "stuck-running on controllers: running, but its runtime is over"
    ]


def test_runtime_counts_from_the_latest_attempt():
    history = story(
        at(0, submit("j1", runtime=3), both={"j1": row("running", attempt="1")}),
        at(6, both={"j1": row("running", attempt="2")}),
        polls(until=13),
        checks=RESTARTS_ALLOWED,
    )
    assert history.is_quiet


def test_ledger_outranks_the_runtime_while_the_job_beats():
    running = at(0, submit("j1", runtime=3), run_starts("j1"), both={"j1": "running"})
    assert story(running, polls(until=30), target=LEDGER).is_quiet


def test_job_is_stuck_once_the_ledger_says_it_ended_or_died():
    running = at(0, submit("j1"), run_starts("j1"), both={"j1": "running"})
    for end in (run_ends("j1"), run_falls_silent("j1")):
        assert story(running, at(3, end), polls(until=12), target=LEDGER).signatures == [
            "stuck-running on controllers: running, but the ledger says it is over"
        ]


def test_job_that_never_really_started_is_stuck():
    history = story(at(0, submit("j1"), both={"j1": "running"}), polls(until=7), target=LEDGER)
    assert history.signatures == [
        "stuck-running on controllers: running, but the ledger shows no start"
    ]


def test_ledger_that_cannot_be_read_proves_nothing():
    running = at(0, submit("j1"), reads("ledger", "failed"), both={"j1": "running"})
    assert story(running, polls(until=30), target=LEDGER).signatures == []


def test_runtime_decides_where_the_ledger_has_no_heartbeats():
    running = at(0, submit("j1", runtime=3), run_starts("j1", beats=False), both={"j1": "running"})
    assert story(running, polls(until=8), target=LEDGER).is_quiet
    assert story(running, polls(until=11), target=LEDGER).subjects("stuck-running") == ["job j1"]


def test_job_whose_submit_timed_out_and_that_turns_up_late_is_still_ours():
    history = story(
        at(0, submit("j1", "unknown", runtime=1)),
        at(5, both={"j1": "running"}),
        polls(until=14),
    )
    assert history.subjects("stuck-running") == ["job j1"]


def test_many_jobs_with_one_cause_are_one_finding():
    jobs = [f"j{number}" for number in range(30)]
    history = story(
        at(0, both=dict.fromkeys([*jobs, "other"], "running")),
        at(1, controller=dict.fromkeys(jobs, "pending") | {"other": "cancelled"}),
        polls(until=30),
    )
    assert [(each.count, len(each.evidence["subjects"])) for each in history.findings] == [
        (30, 10),
        (1, 1),
    ]


def test_owners_view_is_the_reference_for_its_jobs():
    history = story(
        at(0, submit("j1", node="backup"), backup={"j1": "running"}, scheduler={"j1": "running"}),
        at(9, backup={"j1": "pending"}),
        polls(until=16),
        target=OWNERS,
        checks={"progress": False} | RESTARTS_ALLOWED,
    )
    assert [each.summary for each in history.findings] == [
        "scheduler shows job j1 (chaos-1) running, but backup shows it pending"
    ]


def test_job_that_its_owner_finished_long_ago_is_stuck_when_a_node_runs_it_again():
    history = story(
        at(0, submit("j1"), controller={"j1": "succeeded"}),
        at(9, scheduler={"j1": "running"}),
        polls(until=16),
        target=OWNERS,
    )
    assert history.subjects("stuck-running") == ["job j1"]


def test_job_that_no_owner_lists_is_stuck_unless_an_owner_is_away():
    orphan = at(0, backup={}, scheduler={"j1": "running"})
    assert story(orphan, polls(until=7), target=OWNERS).subjects("stuck-running") == ["job j1"]
    assert story(orphan, at(1, kill("backup")), polls(until=30), target=OWNERS).is_quiet


def test_ledger_remembers_a_finished_job_that_is_shown_running_again():
    history = story(
        at(0, submit("j1"), run_starts("j1"), both={"j1": "running"}),
        at(1, run_ends("j1"), both={"j1": "succeeded"}),
        at(4, both={"j1": "running"}),
        polls(until=12),
        target=LEDGER,
    )
    stuck = "stuck-running on controllers: running, but the ledger says it is over"
    assert stuck in history.signatures
