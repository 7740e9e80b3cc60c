"""A finding that shows again and again."""

import pytest
from playwright.sync_api import expect

from chaos.history import events as e
from chaos.history.result import Finding, Sighting
from chaos.report.pages.run_page import write_report
from chaos.report.stories.story import stories_of
from chaos.report.stories.story_text import story_lines
from chaos.report.wording.repeats import name_rounds, name_subjects, repeats_to_mark
from tests.checks.story import at, polls, quiet_point, story, tasks
from tests.report import stored_runs as runs


def three_rounds():
    """The first round alone has more stuck jobs than a finding keeps repeats."""
    rounds = [
        at(20 * n, e.RoundBegan(n), scheduler={f"{n}.{job}": "running" for job in range(jobs)})
        for n, jobs in ((1, 60), (2, 5), (3, 5))
    ]
    result = story(*rounds, polls(until=70)).result
    assert [each.check for each in result.findings] == ["stuck-running"]
    return result


def test_a_story_counts_the_jobs_that_it_does_not_name_and_names_the_rounds():
    (told,) = stories_of(three_rounds())
    _, seen, rounds, *_ = story_lines(told)
    assert seen.startswith("seen 70 times: job 1.0, ")
    assert (seen.endswith("job 1.9, and 60 more"), rounds) == (True, "in rounds: 1 to 3")


@pytest.mark.browser
def test_each_round_has_a_marker_that_leads_to_the_finding(page, tmp_path):
    run, _ = runs.failing(tmp_path)
    page.goto(write_report(run, three_rounds()).as_uri())
    expect(page.locator("#finding-1")).to_contain_text("and 60 more")
    expect(page.locator("#drawing .marker.finding")).to_have_count(1)
    repeats = page.locator("#drawing .repeat")
    expect(repeats).to_have_text(["1", "1"])
    repeats.last.hover()
    expect(page.locator("#readout")).to_contain_text("finding 1 stuck-running again, job 3.0")
    repeats.last.click()
    expect(page.locator("#finding-1 .verdict")).to_be_in_viewport()


def seen_in(*rounds):
    repeats = [Sighting("job 1", 10 * n, 10 * n, "w1", n) for n in rounds]
    evidence = {"subjects": ["job 1"]}
    return Finding("x", "w1", "job 1", 99, 1, "", "", evidence=evidence, round=1, repeats=repeats)


def test_a_whole_list_of_subjects_has_no_more():
    assert name_subjects(seen_in(2)) == "job 1"


def test_rounds_are_named_in_stretches():
    assert [name_rounds(seen_in(*x)) for x in ([1], [2, 4, 5, 6, 9])] == ["", "1, 2, 4 to 6, 9"]


def test_with_little_room_the_markers_still_reach_the_last_round():
    assert [each.round for each in repeats_to_mark(seen_in(*range(2, 11)), 3)] == [4, 7, 10]


def test_the_card_of_a_leak_says_what_its_counts_are(tmp_path):
    pools = (tasks("scheduler", pool={"get": count}) for count in (1, 2, 7, 12))
    result = story(*(quiet_point(n * 5 + 1, each) for n, each in enumerate(pools))).result
    page = write_report(runs.failing(tmp_path)[0], result).read_text()
    said = "rose from 1 to 2 to 7 until this was found, and later to 12"
    assert f"<dt>Lasting tasks</dt><dd>{said}</dd>" in page
