"""Every output counts the jobs that were not done exactly once."""

import re

from chaos.history.result import Deliveries
from chaos.report.ci.junit import junit_xml
from chaos.report.ci.markdown import markdown_summary
from chaos.report.pages.index import write_index
from chaos.report.pages.run_page import write_report
from chaos.store.folder import result_json
from tests.report import stored_runs as runs


def test_the_counts_are_in_the_pages_the_markdown_and_the_xml(tmp_path):
    run, result = runs.passing(tmp_path)
    result.deliveries = Deliveries("best-effort", 7, 8, 9)
    (run.path / "result.json").write_bytes(result_json(result))
    line = "7 never finished, 8 finished twice, 9 shown with the wrong end (delivery: best-effort)"
    assert line in write_report(run, result).read_text()
    assert line in junit_xml([result]).decode()
    assert "| 7 | 8 | 9 |" in markdown_summary([result])
    assert re.search(r">7</td><td[^>]*>8</td><td[^>]*>9<", write_index(tmp_path).read_text())


def test_a_run_that_did_not_count_them_shows_no_zeros(tmp_path):
    _, result = runs.passing(tmp_path)
    result.deliveries = None
    assert "| - | - | - |" in markdown_summary([result])
    assert "never finished" not in junit_xml([result]).decode()
