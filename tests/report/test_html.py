import json
import re
import shutil

import pytest

from chaos.history import events as e
from chaos.history.result import Accounts, FaultResult, Finding
from chaos.report.pages.run_page import write_report
from chaos.report.wording.words import clock
from chaos.store.stored import StoredRun
from tests.report import stored_runs as runs


def page_of(run, result):
    return write_report(run, result).read_text(encoding="utf-8")


def data_of(run, result):
    return json.loads(re.search('id="data">(.*?)</script>', page_of(run, result))[1])


def spans(data, lane, kind):
    (found,) = (each["spans"] for each in data["lanes"] if each["name"] == lane)
    return [(start, end, data["labels"][label]) for start, end, label in found.get(kind, [])]


def after_ready(*events):
    return [*(e.NodeUp(node) for node in runs.NODES), e.Ready(), *events, e.Ended(t=10)]


def test_the_lanes_show_faults_leadership_and_blind_periods(tmp_path):
    data = data_of(*runs.failing(tmp_path))
    fault = "partition scheduler from controller, backup for 2.0s"
    assert spans(data, "scheduler", "fault") == [(2, 4, fault)]
    assert spans(data, "scheduler", "blind") == [(2.5, 4, "jobs not read: timed out")]
    assert spans(data, "controller", "leader") == [(0.5, 10, "leader")]
    assert spans(data, "controller", "blind") == []
    assert [data["lanes"][each["lane"]]["name"] for each in data["findings"]] == ["scheduler"]


def test_the_charts_follow_the_authority_and_the_nodes(tmp_path):
    charts = {each["title"]: each["lines"] for each in data_of(*runs.failing(tmp_path))["charts"]}
    jobs = {line["name"]: line["points"] for line in charts["Jobs by state"]}
    assert jobs["running"] == [[0.5, 0], [1, 1], [3, 0], [10, None]]
    assert charts["Tasks"][0]["points"][0] == [0.5, 3]
    assert charts["Memory, MiB"][0]["points"][0] == [0.5, 20.5]


def test_a_paused_node_is_blind_until_it_answers(tmp_path):
    events = after_ready(
        e.FaultBegan(1, "pause", "paused", ["backup"], t=1),
        e.FaultEnded(1, ["backup"], t=3),
        e.LeaderPoll(node="backup", start=3.4, t=3.5),
    )
    data = data_of(*runs.store(tmp_path, events))
    assert spans(data, "backup", "blind") == [(1, 3.5, "paused, so not read")]
    assert [span[:2] for span in spans(data, "backup", "unproven")] == [(1, 3)]


def test_an_operation_is_over_at_once(tmp_path):
    events = after_ready(
        e.FaultBegan(1, "do", "none", ["backup"], step={"do": "cancel"}, t=1),
        e.FaultProven(1, True, t=1),
    )
    data = data_of(*runs.store(tmp_path, events))
    assert spans(data, "backup", "fault") == [(1, 1, "do cancel on backup")]


def test_a_rebuild_ends_what_was_in_force(tmp_path):
    events = after_ready(
        e.FaultBegan(1, "kill", "down", ["backup"], t=1),
        e.NodeDown("backup", -9, t=1),
        e.FaultProven(1, True, t=1),
        e.Rebuilt(t=6),
    )
    data = data_of(*runs.store(tmp_path, events))
    assert spans(data, "backup", "fault") == [(1, 6, "kill backup")]
    assert spans(data, "backup", "down") == [(1, 6, "down, exit status -9")]


def test_service_that_exits_has_a_lane_that_shows_its_outage(tmp_path):
    events = after_ready(
        e.ServiceExited("database", 1, t=1),
        e.ServiceExited("database", 2, t=2),
        e.ServiceStarted("database", t=4),
    )
    data = data_of(*runs.store(tmp_path, events))
    assert spans(data, "database", "down") == [(1, 4, "down, exit status 1")]


def test_each_job_of_a_finding_has_its_life(tmp_path):
    page = page_of(*runs.store(tmp_path, runs.requeue(stuck=True, ids=("17", "18", "19"))))
    assert page.count('class="life"') == 3
    assert "<h4>job 19</h4>" in page


@pytest.mark.parametrize(
    ("make", "extra", "said"),
    [
        (runs.failing, "expect: {fail: [stuck-running]}", "As expected:"),
        (runs.passing, "expect: {fail: [leak]}", "Not as expected:</b> leak found nothing"),
        (runs.failing, "waivers: [{match: '*', reason: Harmless}]", "<dd>Harmless</dd>"),
        (runs.inconclusive, "", "<span>a wait timed out</span>"),
    ],
)
def test_what_qualifies_the_verdict_comes_before_the_timeline(tmp_path, make, extra, said):
    page = page_of(*make(tmp_path, experiment=runs.EXPERIMENT + extra))
    assert page.index(said) < page.index('<section id="timeline">')


def test_the_jobs_are_accounted_for_beside_what_the_target_cannot_show(tmp_path):
    run, result = runs.passing(tmp_path)
    result.accounts = Accounts(9, 6, 2, 0, 0, {"got no clear answer to the submit": 1}, {})
    result.blind_spots = ["double runs (needs a ledger)"]
    top = page_of(run, result).partition('<section id="timeline">')[0]
    assert "9 submitted: 6 ended as asked, 2 explained by a fault, 1 not judged<br>" in top
    assert "not judged: 1 got no clear answer to the submit" in top
    assert "cannot show double runs (needs a ledger)" in top


def test_a_killed_run_is_inconclusive_and_drawn_as_far_as_it_got(tmp_path):
    run, _ = runs.passing(tmp_path)
    history = run.path / "history.jsonl.gz"
    history.write_bytes(history.read_bytes()[: history.stat().st_size * 2 // 3])
    (run.path / "result.json").unlink()
    shutil.rmtree(run.path / "logs")
    assert 'id="verdict">inconclusive<' in page_of(run, run.result())
    assert spans(data_of(run, run.result()), "controller", "leader")


@pytest.mark.parametrize("damaged", ["history.jsonl.gz", "experiment.yaml"])
def test_damage_to_a_finished_run_is_shown_beside_its_findings(tmp_path, damaged):
    run, result = runs.failing(tmp_path)
    (run.path / damaged).write_bytes(b"{[ not what was written")
    page = page_of(StoredRun(run.path), result)
    assert 'id="history-problem"' in page
    assert "scheduler shows job 17 running" in page


def test_a_flood_of_faults_and_findings_stays_under_5_mb(tmp_path):
    run, result = runs.failing(tmp_path)
    result.seconds = 40_000
    result.faults = [
        FaultResult("kill", [runs.NODES[n % 3]], n, n + 0.5, True) for n in range(40_000)
    ]
    evidence = {"stack": "<" * 50_000, "trail": [[1, "backup", "<" * 5000]] * 24}
    result.findings = [
        Finding("leak", None, "x", 1, 2, "<" * 5000, str(n), evidence=evidence) for n in range(120)
    ]
    assert write_report(run, result).stat().st_size < 5_000_000


@pytest.mark.parametrize(
    ("seconds", "shown"), [(1.5, "1.50s"), (59.999, "1:00.00"), (3725.25, "1:02:05.25")]
)
def test_the_clock(seconds, shown):
    assert clock(seconds) == shown
