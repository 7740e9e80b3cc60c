"""The checks `crash`, `unresponsive` and `log`."""

from chaos.history import events as e
from tests.checks.story import at, exits, heal, kill, partition, pause, polls, reads, story

FORBID = {"log": {"forbid": [r"panic: \w+"]}}


def test_node_that_exits_unasked_has_crashed_even_with_status_zero():
    assert story(at(1, exits("scheduler", 0))).signatures == [
        "crash on scheduler: exits with status 0"
    ]


def test_node_that_we_killed_has_not_crashed():
    assert story(at(1, kill("scheduler")), at(3, heal())).is_quiet


def test_fault_excuses_only_the_exit_that_it_asks_for():
    for fault_ in (kill("backup"), partition("scheduler"), pause("scheduler")):
        history = story(at(1, fault_), at(2, exits("scheduler", 1)))
        assert history.subjects("crash") == ["node scheduler"]


def test_node_that_exits_after_its_restart_has_crashed():
    history = story(at(1, kill("scheduler")), at(2, heal()), at(3, exits("scheduler", 2)))
    assert history.subjects("crash") == ["node scheduler"]


def test_api_that_keeps_failing_while_calm_is_unresponsive():
    history = story(at(1, reads("scheduler", "failed", "jobs")), polls(until=7))
    assert history.signatures == ["unresponsive on scheduler: no answer for jobs"]


def test_api_may_fail_for_less_than_the_grace_again_and_again():
    outages = [
        at(second, reads("scheduler", "failed")) + at(second + 4, reads("scheduler", "ok"))
        for second in (1, 6, 11)
    ]
    assert story(*outages).is_quiet


def test_api_may_fail_under_a_fault_and_for_a_grace_after_it():
    history = story(
        at(1, partition("scheduler"), reads("scheduler", "failed")),
        at(20, heal()),
        at(24, reads("scheduler", "ok")),
    )
    assert history.is_quiet


def test_node_under_a_tolerated_fault_need_not_answer():
    history = story(at(1, reads("backup", "failed")), at(2, kill("backup")), polls(until=30))
    assert history.is_quiet


def test_answer_that_the_mapping_misses_is_not_the_nodes_fault():
    history = story(at(1, reads("scheduler", "unreadable", "jobs")), polls(until=30))
    assert history.signatures == []
    assert history.doubts == ["the jobs of scheduler could not be read: timed out"]


def test_forbidden_lines_are_grouped_by_their_pattern_even_under_a_fault():
    lines = [
        e.Logged("backup", "12:00 panic: nil", [r"panic: \w+"]),
        e.Logged("controller", "panic: range", [r"panic: \w+"]),
    ]
    (finding,) = story(at(1, partition("backup"), *lines), checks=FORBID).findings
    assert (finding.signature, finding.count) == (r"log on controllers: logs panic: \w+", 2)
    assert finding.summary == "backup logged: 12:00 panic: nil"


def test_other_lines_are_fine():
    history = story(at(1, e.Logged("backup", "no panic here")), checks=FORBID)
    assert (history.is_quiet, history.status("log")) == (True, "pass")


def test_restarted_node_has_the_start_timeout_and_then_the_grace():
    def silent_for(seconds):
        restart = at(1, kill("scheduler"), heal(), reads("scheduler", "failed"))
        return story(restart, at(seconds, reads("scheduler", "ok")), target={"start_timeout": 20})

    assert silent_for(24).is_quiet
    assert silent_for(30).status("unresponsive") == "fail"


def test_node_that_has_answered_since_its_restart_gets_only_the_grace():
    restart = at(1, kill("scheduler"), heal()) + at(2, reads("scheduler", "failed"))
    assert story(restart, polls(until=9)).status("unresponsive") == "fail"


def test_slow_shutdown_is_no_crash_but_a_late_panic_is():
    told = at(1, e.FaultBegan(9, "signal", "down", ["backup"]), e.FaultEnded(9, ["backup"]))
    assert story(told, at(90, exits("backup", 0))).signatures == []
    assert story(told, at(90, exits("backup", 2))).subjects("crash") == ["node backup"]


def test_line_counts_by_what_it_matched_before_it_was_masked():
    line = e.Logged("backup", "panic: [secret]", [r"panic: \w+"])
    assert story(at(1, line), checks=FORBID).status("log") == "fail"
