"""The picture of a job's runs."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from chaos.history.ledger import Execution
from chaos.report.pages.life import life_of
from chaos.report.pages.run_page import write_report
from chaos.report.stories.clusters import Clusters
from chaos.store.stored import StoredRun
from tests.checks.story import story
from tests.fake import runs as fake


def move_a_running_job(host):
    """The worker that had the job is not told, and runs on."""
    host.clock.sleep(5)
    system = host.clusters[-1].system
    job = next(each for each in system.jobs.values() if each.state == "running")
    system.workers[job.node].runs["forgotten"] = system.workers[job.node].runs.pop(job.id)
    job.state, job.attempt, job.node = "pending", 2, "w2" if job.node == "w1" else "w1"


@pytest.mark.browser
def test_a_double_run_is_two_bars_that_overlap_each_on_its_node(page, tmp_path):
    how = {"defects": ["never-kills"], "workload": {"runtime": "8s"}}
    result = fake.run(tmp_path, [{"sleep": 6}], meanwhile=move_a_running_job, **how)
    report = write_report(StoredRun(Path(result.path)), result)
    number = 1 + [each.check for each in result.findings].index("double-run")
    page.goto(f"{report.as_uri()}#finding-{number}")
    life = page.locator(f"#finding-{number} > .life")
    expect(life.locator("> span", has_text="run on")).to_have_text(["run on w1", "run on w2"])
    first, second = (bar.bounding_box() for bar in life.locator(".run").all())
    assert first["y"] < second["y"]
    assert first["x"] < second["x"] < first["x"] + first["width"] - 20


@pytest.mark.parametrize(("last_line", "overlap"), [(2, False), (4, True)])
def test_runs_that_one_read_shows_overlap_only_if_the_ledger_says_so(last_line, overlap):
    runs = [
        Execution("a", "w1", 1, last_line, 1.0, 5.0, 0, 0, beats=True),
        Execution("b", "w1", 3, 5, 5.0, 6.0, 0, 0, beats=True),
    ]
    trail = [(1.0, "c1", "running"), (5.0, "ledger", "start on w1")]
    life = life_of(trail, runs, Clusters(story().result), 5, 5)
    (first,), (second,) = (bars for who, bars in life.rows if who == "run on w1")
    assert (round(first.left + first.width, 2) > second.left) == overlap
