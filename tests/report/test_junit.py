import shutil
from xml.etree.ElementTree import fromstring

import pytest

from chaos.history.result import CheckResult
from chaos.report.ci.junit import junit_xml
from tests.report import stored_runs as runs

WAIVER = "waivers: [{match: 'stuck-running*', reason: Known}]\n"


def marks(*results):
    """For each kind of mark, the names of the cases that have it."""
    found = {}
    for case in fromstring(junit_xml(list(results))).iter("testcase"):
        mark = next((child.tag for child in case if child.tag != "system-out"), "pass")
        found.setdefault(mark, []).append(case.get("name"))
    return found


@pytest.mark.parametrize(
    ("make", "extra", "failures"),
    [
        (runs.passing, "", []),
        (runs.failing, "", ["verdict", "stuck-running"]),
        (runs.failing, WAIVER, []),
        (runs.failing, "expect: {fail: [stuck-running]}\n", []),
        (runs.passing, "expect: {fail: [stuck-running]}\n", ["verdict", "stuck-running"]),
        (runs.failing, "expect: {fail: [crash]}\n", ["verdict", "stuck-running", "crash"]),
        (
            runs.failing,
            "expect: {fail: [crash], may_fail: [stuck-running]}\n",
            ["verdict", "crash"],
        ),
    ],
)
def test_the_cases_that_fail_are_those_that_set_the_exit_status(tmp_path, make, extra, failures):
    _, result = make(tmp_path, experiment=runs.EXPERIMENT + extra)
    found = marks(result)
    assert found.get("failure", []) == failures
    assert "error" not in found
    assert bool(failures) == (result.exit != 0)


@pytest.mark.parametrize("extra", ["", "expect: {fail: [stuck-running]}\n"])
def test_nothing_passes_in_an_inconclusive_run(tmp_path, extra):
    _, result = runs.inconclusive(tmp_path, experiment=runs.EXPERIMENT + extra)
    found = marks(result)
    assert (set(found), found["skipped"]) == (
        {"error", "skipped"},
        ["recovery-time", "assert"],
    )


def test_a_status_that_no_check_explains_is_still_an_error(tmp_path):
    _, result = runs.passing(tmp_path)
    result.exit, result.checks = 2, {}
    assert marks(result) == {"error": ["verdict"]}


def test_a_crashed_check_is_an_error_beside_a_failure(tmp_path):
    _, result = runs.failing(tmp_path)
    result.checks["leak"] = CheckResult("crashed", 0, "KeyError")
    assert marks(result)["error"] == ["leak"]


def test_repeats_have_distinct_names_and_the_totals_add_up(tmp_path):
    results = [make(tmp_path)[1] for make in (runs.passing, runs.failing, runs.inconclusive)]
    root = fromstring(junit_xml(results))
    names = [(case.get("classname"), case.get("name")) for case in root.iter("testcase")]
    assert len(set(names)) == len(names) == int(root.get("tests"))
    assert [suite.get("failures") for suite in root] == ["0", "2", "0"]
    assert root.get("errors") == root[2].get("errors") != "0"


def test_a_failure_tells_its_story_even_when_the_run_is_gone(tmp_path):
    run, result = runs.failing(tmp_path)

    def story():
        return fromstring(junit_xml([result])).findtext(".//*[@name='stuck-running']/failure")

    assert "refused to drop job 17" in story()
    assert f"schedchaos replay {run.path}" in story()
    shutil.rmtree(run.path)
    assert "partition scheduler from controller" in story()


def test_hostile_text_stays_text(tmp_path):
    root = fromstring(junit_xml([runs.hostile(tmp_path)[1]]))
    text = "".join(root.itertext())
    assert all(each in text for each in ("<script>", "]]><!--", r"\x1b[31mred\x00", r"\udcff"))
    assert root.find(".//script") is None
