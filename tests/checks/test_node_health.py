"""The checks `crash`, `unresponsive` and `log`."""

from chaos.history import events as e
from tests.checks.story import at, exits, heal, kill, partition, pause, polls, reads, story

FORBID = {"log": {"forbid": [r"panic: \w+"]}}


def test_node_that_exits_unasked_has_crashed_even_with_status_zero():
    assert story(at(1, exits("scheduler", 0))).signatures == [
        "crash on scheduler: exits with status 0"
    ]


def test_node_that_we_killed_has_not_crashed():
    assert story(at(1, kill("scheduler")), at(3, heal())).passes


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
    assert story(*outages).passes


def test_api_may_fail_under_a_fault_and_for_a_grace_after_it():
    history = story(
        at(1, partition("scheduler"), reads("scheduler", "failed")),
        at(20, heal()),
        at(24, reads("scheduler", "ok")),
    )
    assert history.passes


def test_node_under_a_tolerated_fault_need_not_answer():
    history = story(at(1, reads("backup", "failed")), at(2, kill("backup")), polls(until=30))
    assert history.passes


def test_answer_that_the_mapping_misses_is_not_the_nodes_fault():
    history = story(at(1, reads("scheduler", "unreadable", "jobs")), polls(until=30))
    assert history.signatures == []
    assert history.doubts == ["the jobs of scheduler could not be read: timed out"]


def test_forbidden_lines_are_grouped_by_their_pattern_even_under_a_fault():
    lines = [e.Logged("backup", "12:00 panic: nil"), e.Logged("controller", "panic: range")]
    (finding,) = story(at(1, partition("backup"), *lines), checks=FORBID).findings
    assert (finding.signature, finding.count) == (r"log on controllers: logs panic: \w+", 2)
    assert finding.summary == "backup logged: 12:00 panic: nil"


def test_other_lines_are_fine():
    history = story(at(1, e.Logged("backup", "no panic here")), checks=FORBID)
    assert (history.passes, history.status("log")) == (True, "pass")
