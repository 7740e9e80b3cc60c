"""What a story names as the cause, and what it keeps of the logs."""

import io
from xml.etree.ElementTree import fromstring

import msgspec
import pytest

from chaos.history import events as e
from chaos.history.result import Doubt, FaultResult, Finding
from chaos.report.ci.junit import junit_xml
from chaos.report.ci.markdown import markdown_summary
from chaos.report.console.summary import print_summary
from chaos.report.console.terminal import Terminal
from chaos.report.pages.run_page import write_report
from chaos.report.stories.cause import likely_cause
from chaos.report.stories.story import stories_of, tell
from chaos.report.stories.story_text import story_lines
from tests.fake import runs as fake
from tests.report import stored_runs as runs

ROLES = {"c1": "leader", "c2": "follower", "w1": "workers", "w2": "workers"}


def fault(kind, node, at, until=None, *, effective=True):
    return FaultResult(kind, [node], at, until, effective, roles={node: ROLES[node]})


@pytest.mark.parametrize(
    ("guilty", "innocent", "left"),
    [
        (fault("partition", "w1", 7, 12), fault("latency", "w1", 9.9), []),
        (fault("partition", "w1", 7, 12), fault("kill", "w2", 9.9), []),
        (fault("kill", "c1", 7, 9), fault("kill", "c2", 9.9), []),
        (fault("kill", "c1", 8, 9), fault("kill", "c1", 1, 3), []),
        (fault("kill", "c1", 7, 9), fault("pause", "w1", 9, effective=False), []),
        (fault("kill", "w1", 5, 8), fault("pause", "c1", 9), ["w1"]),
    ],
    ids=["harder", "nearer", "leader", "later", "proven", "took its worker"],
)
def test_the_likely_cause(guilty, innocent, left):
    evidence = {"trail": [[1, "w1", "running"], [10, "c1", "pending"]], "requeued from": left}
    finding = Finding("stuck-running", "c1", "job 1", 1, 30, "", "", evidence=evidence, since=10)
    assert likely_cause(finding, [guilty, innocent]).fault is guilty


def test_an_unproven_fault_is_named_when_there_is_no_other():
    finding = Finding("stuck-running", "c1", "job 1", 1, 30, "", "", since=10)
    cause = likely_cause(finding, [fault("clock", "c1", 9, effective=False)])
    assert cause.text.endswith("not shown to have taken effect")


def test_what_goes_wrong_just_after_a_takeover_is_put_down_to_the_loss_of_the_old_leader(tmp_path):
    cut = {"partition": {"nodes": "leader", "from": "workers", "for": "1500ms"}}
    kill, wait = {"kill": {"nodes": "leader"}}, {"wait": {"leader": "changed"}}
    (story,) = stories_of(fake.run(tmp_path, [kill, wait, cut], defects=["no-agent"]))
    assert (story.cause.fault.kind, story.cause.fault.nodes) == ("kill", ["c1"])
    assert [x.who for x in story.moments if "taken the lead" in x.what] == ["c2"]


def test_a_finding_names_another_that_was_already_wrong(tmp_path):
    steps = [{"kill": {"nodes": "leader"}}, {"sleep": 9}, {"kill": {"nodes": "w1", "for": 4}}]
    first, second, *_ = stories_of(fake.run(tmp_path, steps, defects=["no-agent", "stays-down"]))
    assert (first.finding.check, first.precursor) == ("vanished-task", None)
    assert f"already wrong: since {first.onset:.2f}s, vanished-task" in "".join(story_lines(second))


def stuck_under(tmp_path, later, found_at):
    """The job goes wrong at 4s, as a partition heals."""
    _, result = runs.failing(tmp_path)
    result.faults = [fault("pause", "w2", 0.1, 0.3), *result.faults, *later]
    result.findings[0].at = found_at
    (story,) = stories_of(result)
    return story, [x.what for x in story.moments if x.who == "fault"]


def test_a_story_shows_the_faults_that_came_before_the_system_could_mend_it(tmp_path):
    idle = FaultResult("latency", ["w1"], 7, 8, idle=True)
    unproven = fault("kill", "c2", 9, 10, effective=False)
    later = [fault("kill", "c1", 4.3, 6), idle, unproven, fault("kill", "c2", 12, 13)]
    story, told = stuck_under(tmp_path, later, 11)
    assert told[2:] == ["kill c1 (leader) for 1.7s", "end of kill c1 (leader)"]
    assert story.left_out.startswith("3 other faults")
    assert "followed by: kill c1 (leader) at 4.30s" in story_lines(story)


def test_of_very_many_such_faults_the_first_are_shown_and_the_rest_counted(tmp_path):
    story, told = stuck_under(tmp_path, [fault("kill", "c1", 5 + n) for n in range(300)], 400)
    assert (told[0].split()[0], len(told)) == ("partition", 22)
    assert story.left_out.startswith("281 other faults")
    said = "followed by: kill c1 (leader) at 5.00s; kill c1 (leader) at 6.00s; and 298 more faults"
    assert said in story_lines(story)


def test_every_report_tells_the_same_story(soak):
    _, result = soak
    lines = list(story_lines(stories_of(result)[1]))
    assert any(line.startswith("likely cause: partition w") for line in lines)
    assert any(line.startswith("later: not seen to clear before the cluster") for line in lines)
    print_summary(Terminal(file=(terminal := io.StringIO())), result, stories_of(result))
    assert terminal.getvalue().count("operation  hold of job") == 1
    junit = "".join(fromstring(junit_xml([result])).itertext())
    for text in (terminal.getvalue(), junit, markdown_summary([result])):
        assert [line for line in lines if line not in text] == []
        assert f"(at {result.doubt_details[0].at:.2f}s" in text


def test_a_result_from_before_rebuilds_were_stored_is_told_by_its_history(soak):
    run, result = soak
    stored = msgspec.to_builtins(result)
    del stored["rebuilt_at"]
    (run.path / "result.json").write_bytes(msgspec.json.encode(stored))
    assert run.result().rebuilt_at == result.rebuilt_at != []


def test_a_doubt_keeps_its_job_and_its_step(tmp_path):
    doubt = e.Doubted("it got no answer", "wait", "backup", "job 17", "wait: {job: x}", t=10)
    *events, end = runs.requeue()
    run, result = runs.store(tmp_path, [*events, doubt, end])
    assert "(at 10.00s, on backup, for job 17, in the step wait: {job: x})" in markdown_summary(
        [result]
    )
    assert "<dt>Step</dt><dd>wait: {job: x}</dd>" in write_report(run, result).read_text()


@pytest.mark.parametrize(
    ("text", "names_it"),
    [
        *((each, True) for each in ("job 17: refused", "job:17", "job-17", "JobId=17 ended.")),
        *((each, False) for each in ("took 17 ms", "job 170", "job 17.5", "queue length 17")),
    ],
)
def test_a_number_names_the_job_only_after_a_word_for_it(tmp_path, text, names_it):
    run, result = runs.store(tmp_path, runs.requeue(stuck=True), logs=[(3, "backup", text)])
    assert [line.names_the_job for line in tell(result, run).findings[0].logs.lines] == [names_it]


def test_what_goes_wrong_long_after_a_single_event_has_a_cause_of_its_own(tmp_path):
    _, result = runs.failing(tmp_path)
    (early,) = result.findings
    late = msgspec.structs.replace(early, signature="late", since=300, at=305)
    early.lasting, result.findings = False, [early, late]
    assert [(story.onset, story.kin) for story in stories_of(result)] == [(4, []), (300, [])]


def test_a_chatty_node_crowds_out_neither_a_quiet_one_nor_its_own_rare_line(tmp_path):
    logs = [(0.5, "scheduler", "tick 0"), (1, "backup", "all quiet")]
    logs += [(3 + n / 10_000, "scheduler", f"tick {n}") for n in range(5000)]
    logs += [(9, "scheduler", "giving up on the resync")]
    run, result = runs.store(tmp_path, runs.requeue(stuck=True), logs=logs)
    window = tell(result, run).findings[0].logs
    assert len(window.lines) + window.left_out == len(logs) > 2 * len(window.lines)
    assert "all quiet" in [line.text for line in window.lines]
    assert [line.text for line in window.lines if line.is_unusual] == ["giving up on the resync"]


@pytest.mark.long
def test_the_worst_logs_keep_the_report_under_20_mb(tmp_path):
    logs = [(2 + n / 1000, node, "<" * 500) for n in range(300) for node in runs.NODES]
    run, result = runs.store(tmp_path, runs.requeue(stuck=True), logs=logs)
    result.findings *= 60
    result.doubts = [f"doubt {n}" for n in range(60)]
    result.doubt_details = [Doubt("other", each, 5) for each in result.doubts]
    assert 8_000_000 < write_report(run, result).stat().st_size < 20_000_000
