"""A hunt on its page, on the index and in CI."""

import re
import shlex
from html import unescape
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from chaos.cli.outlets import Outlets
from chaos.report.ci.annotations import annotations
from chaos.report.ci.junit import junit_xml
from chaos.report.ci.markdown import markdown_summary
from chaos.report.pages.hunt_page import write_hunt_page
from chaos.report.pages.index import write_index
from chaos.report.wording.hunt_results import results_for_ci
from chaos.report.wording.hunt_words import notes, outlook, standing
from chaos.store.hunt import Cause, MomentRow, PointOutcome, PointRow
from tests.report import stored_hunts as hunts
from tests.report import stored_runs as runs
from tests.report.test_index import index, signature_row

UNSTORED = Cause(["lost-job on scheduler: gone"], "job 4 is gone", 12.0, "pruned")


@pytest.mark.browser
def test_the_index_leads_to_the_hunt_a_reproducer_and_each_causes_own_card(page, tmp_path):
    record, result = hunts.with_two_causes(tmp_path / "shard #1" / "hunt")
    page.goto(write_index(tmp_path).as_uri())
    row = page.locator("#runs tr:has(td)")
    expect(row).to_have_count(1)
    expect(row).to_contain_text("2 causes")
    expect(row).to_contain_text("searching 7m 00s (58%)")
    row.get_by_role("link").click()

    expect(page.locator("#verdict")).to_have_text("fail")
    expect(page.locator("#time tr", has_text="Explaining")).to_contain_text("3m 30s29%")
    expect(page.locator("#time tr", has_text="Cause 1")).to_contain_text("2m 30s21%")
    expect(page.locator(".chart .count")).to_have_text(["0", "5", "10", "15"])
    expect(page.locator(".chart .time")).to_have_text(["0s", "2m", "4m", "6m"])
    path, chart = (page.locator(each).bounding_box() for each in (".curve path", ".curve"))
    assert path["width"] / chart["width"] == pytest.approx(270 / 360, abs=0.03)

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    copied = []
    for what in ("file", "command"):
        page.locator("#cause-1").get_by_role("button", name=f"Copy the {what}").click()
        expect(page.get_by_role("button", name="Copied")).to_have_count(len(copied) + 1)
        copied.append(page.evaluate("navigator.clipboard.readText()"))
    assert copied[0] == hunts.TEXT
    options = ["--runtime", "local", "--repeat", "3", "--fail-fast"]
    assert shlex.split(copied[1]) == ["schedchaos", "run", "found/it's here.yaml", *options]

    for number, finding in enumerate(reversed(result.findings), 1):
        expect(page.locator(f"#cause-{number}")).to_contain_text(finding.summary)
        page.locator(f"#cause-{number}").get_by_role("link", name="Its story").click()
        card = page.locator(".card:target")
        expect(card).to_have_attribute("open", "")
        expect(card.locator(".summary")).to_have_text(finding.summary)
        expect(card.locator(".summary")).to_be_in_viewport()
        expect(card).to_contain_text(record.causes[number - 1].signatures[0])
        page.go_back()


@pytest.mark.browser
def test_a_sweeps_page_leads_from_a_fault_at_a_point_to_its_cause(page, tmp_path):
    record, _ = hunts.with_two_causes(tmp_path)
    taken = {
        "lose it": PointOutcome("fail", "", record.causes[1].signatures),
        "kill the client": PointOutcome("pass", "a job finished twice"),
    }
    done = {"lose it": PointOutcome("untried")}
    record.is_sweep, record.points = (
        True,
        [
            PointRow("plain", "", "reply", "workers", "redis", "BRPOP <b>", 1, taken),
            PointRow("plain", "", "request", "workers", "redis", "ZREM jobs", 2, done),
        ],
    )
    page.goto(write_hunt_page(tmp_path, record).as_uri())
    first, second = (page.locator("tr.point").nth(n).locator("td") for n in (0, 1))
    signature = record.causes[1].signatures[0]
    expect(first).to_have_text(["workers ← redis BRPOP <b>", signature, "a job finished twice"])
    expect(second).to_have_text(["workers → redis ZREM jobs #2", "not tried", ""])
    first.get_by_role("link").click()
    expect(page.locator(":target")).to_contain_text(record.causes[1].summary)


def test_a_hunt_counts_once_in_the_trends_and_they_lead_to_its_runs(tmp_path):
    hunts.store(tmp_path / "hunt", hunts.record(exit=1))
    shown = [runs.failing(tmp_path / "hunt", seed=seed)[0] for seed in (1, 2)]
    assert signature_row(tmp_path) == ("new", "1 of 1", "1 of 1")
    assert f"./hunt/{shown[-1].path.name}/report.html#finding-1" in index(tmp_path)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({}, "gone"),
        ({"exit": None}, "not retested"),
        ({"exit": 3, "why_no_search": "a doubt could not be cleared"}, "not retested"),
    ],
)
def test_only_a_sound_hunt_shows_that_a_cause_is_gone(tmp_path, later, expected):
    hunts.store(tmp_path / "one", hunts.record(exit=1))
    runs.failing(tmp_path / "one")
    hunts.store(tmp_path / "two", hunts.record(date="2026-03-02T02:00:00+00:00", **later))
    runs.passing(tmp_path / "two")
    assert signature_row(tmp_path)[0] == expected


def test_a_cause_with_no_stored_run_is_still_on_the_index(tmp_path):
    hunts.store(tmp_path / "hunt", hunts.record(exit=1, causes=[UNSTORED]))
    assert signature_row(tmp_path)[0] == "new"
    page = (tmp_path / "hunt/hunt.html").read_text(encoding="utf-8")
    assert ("job 4 is gone" in page, "pruned" in page) == (True, False)


def test_a_hunt_with_a_damaged_record_hides_none_of_its_runs(tmp_path):
    runs.failing(folder := tmp_path / "20260301T020000Z-hunt-3")
    (folder / "hunt.json").write_text("{")
    page = index(tmp_path)
    assert "<b>1 run</b> failed" in page
    assert "<b>1 run</b> unreadable" in page


def test_a_hunt_that_never_started_is_reported_as_that(schedchaos):
    hunts.store(folder := schedchaos.folder / "results/hunt", hunts.never_started())
    assert schedchaos("report", folder).status == 0
    for page in (index(folder.parent), (folder / "hunt.html").read_text(encoding="utf-8")):
        assert 'id="verdict">inconclusive<' in page
        assert "the cluster did not start" in page
        assert "every pairing" not in page


def test_only_a_hunt_that_searched_says_that_it_has_tried_everything():
    done = {"moments": [MomentRow("a", "", 2, 2)], "discoveries": []}
    assert "every pairing" in outlook(hunts.record(**done))
    for lack in ({"rounds": {}}, {"moments": []}, {"why_no_search": "it was interrupted"}):
        assert outlook(hunts.record(**done | lack)).startswith("unknown")


def test_a_file_says_its_hit_rate_or_that_it_has_none():
    assert standing(Cause(["a"], "", file="f", hits=4, runs=6)).startswith("f: fails 4/6")
    assert standing(Cause(["a"], "", file="f")) == "f: not measured"
    assert standing(Cause(["a"], "", file="f", remark="no time")) == "f: not measured; no time"


def test_an_older_record_shows_the_steps_that_it_has(tmp_path):
    cause = Cause(["a"], "", steps=[{"sleep": "1s"}], workload={"rate": "5/s"}, file="-f", runs=3)
    page = write_hunt_page(tmp_path, hunts.record(causes=[cause], spent={})).read_text("utf-8")
    assert re.search(r"rate: 5/s.*sleep: 1s", page, re.DOTALL)
    assert "schedchaos run ./-f --runtime local<" in unescape(page)
    assert "did not record that" in page


@pytest.mark.parametrize(
    ("fields", "status", "failures", "errors"),
    [
        ({}, 0, False, False),
        ({"doubts": ["a wait timed out"]}, 0, False, False),
        ({"causes": [Cause(["a"], "", is_gone=True)]}, 0, False, False),
        ({}, 130, False, True),
        ({"exit": 3}, 3, False, True),
        ({"exit": 3, "why_no_search": "a doubt", "causes": [UNSTORED]}, 3, False, True),
        ({"exit": 1}, 1, True, False),
        ({"exit": 1, "causes": [UNSTORED]}, 1, True, False),
        ({"exit": 1, "why_no_search": "interrupted", "causes": [UNSTORED]}, 130, True, True),
    ],
)
def test_ci_agrees_with_the_exit_status(fields, status, failures, errors):
    results = [result for _, result in results_for_ci(hunts.record(**fields), {}, status)]
    root = ElementTree.fromstring(junit_xml(results))
    assert (root.get("failures") != "0", root.get("errors") != "0") == (failures, errors)
    sign = "❌" if failures else "⚠️" if errors else "✅"
    assert markdown_summary(results).startswith(f"## {sign}")
    said = [line for result in results for line in annotations(result, None)]
    assert any(line.startswith("::error") for line in said) == bool(status)


def test_junit_and_markdown_have_the_rounds_and_where_the_time_went(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    files, record = (tmp_path / "junit.xml", tmp_path / "summary.md"), hunts.record()
    Outlets(*files, as_json=False).tell_ci(results_for_ci(record, {}, 0), notes(record))
    for text in (file.read_text(encoding="utf-8") for file in files):
        assert "rounds: 20 probing, 12 aimed, 5 explaining" in text
        assert "time: starting 1m 00s (8%), searching 7m 00s (58%)" in text


def test_each_cause_fails_in_ci_with_its_own_finding_whatever_its_run_expected(tmp_path):
    record, result = hunts.with_two_causes(tmp_path)
    result.exit, result.expect = 0, [finding.check for finding in result.findings]
    _, *causes = results_for_ci(record, {record.causes[0].run: result}, 1)
    for (_, each), finding in zip(causes, reversed(result.findings), strict=True):
        cases = ElementTree.fromstring(junit_xml([each])).findall(".//testcase[failure]")
        assert [case.get("name") for case in cases] == ["verdict", finding.check]
