import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from chaos.report.pages.hunt_page import write_hunt_page
from chaos.report.pages.index import write_index
from chaos.report.pages.run_page import write_report
from chaos.store.hunt import read_record
from tests.command import ROOT
from tests.report import stored_runs as runs

pytestmark = pytest.mark.browser
WHOLE_RUN = "0.00s to 10.00s"


def show(page, stored):
    page.goto(write_report(*stored).as_uri())


@pytest.mark.parametrize(
    ("make", "verdict"),
    [(runs.passing, "pass"), (runs.failing, "fail"), (runs.inconclusive, "inconclusive")],
)
def test_the_verdict_is_on_the_first_screen_and_the_timeline_is_drawn(
    page, tmp_path, make, verdict
):
    show(page, make(tmp_path))
    expect(page.locator("#verdict")).to_have_text(verdict)
    expect(page.locator("#verdict")).to_be_in_viewport()
    expect(page.locator("#drawing text.name")).to_have_text(["run", *runs.NODES])
    expect(page.locator("#drawing .box.fault")).to_have_count(1)
    expect(page.locator("#drawing .marker")).to_have_count(int(verdict != "pass"))


def test_a_run_with_no_history_opens(page, tmp_path):
    show(page, runs.store(tmp_path, []))
    for key in ("+", "]", "n", "ArrowLeft", "0"):
        page.press("#plot", key)
    expect(page.locator("#doubts")).to_contain_text("cut short")
    expect(page.locator("#range")).to_have_text("0.00s to 1.00s")


def test_the_keyboard_reaches_and_works_the_timeline(page, tmp_path):
    show(page, runs.failing(tmp_path))
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.hash === '#timeline/finding-1'"):
            break
    page.keyboard.press("Enter")
    expect(page.locator("#plot")).to_be_focused()
    expect(page.locator("#readout")).to_contain_text("finding 1 stuck-running")
    page.keyboard.press("[")
    expect(page.locator("#readout")).to_contain_text("scheduler jobs not read: timed out")
    for key, shown in [
        ("Escape", WHOLE_RUN),
        ("+", "2.50s to 7.50s"),
        ("ArrowRight", "3.50s to 8.50s"),
        ("-", WHOLE_RUN),
    ]:
        page.keyboard.press(key)
        expect(page.locator("#range")).to_have_text(shown)


def test_dragging_zooms_and_a_button_goes_back(page, tmp_path):
    show(page, runs.passing(tmp_path))
    fault = page.locator("#drawing .box.fault")
    box = fault.bounding_box()
    page.mouse.move(box["x"], box["y"])
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"])
    page.mouse.up()
    assert fault.bounding_box()["width"] > 4 * box["width"]
    page.get_by_role("button", name="Whole run").click()
    expect(page.locator("#range")).to_have_text(WHOLE_RUN)


def test_the_theme_follows_the_system_and_the_button(page, tmp_path):
    light, dark = "rgb(245, 246, 248)", "rgb(15, 18, 24)"
    page.emulate_media(color_scheme="dark")
    show(page, runs.passing(tmp_path))
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_role("button", name="Light theme").click()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_a_chosen_theme_stays_until_it_is_taken_back(page, tmp_path):
    show(page, runs.passing(tmp_path))
    page.get_by_role("button", name="Dark theme").click()
    for go in (page.reload, lambda: page.goto(write_index(tmp_path).as_uri())):
        go()
        expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_role("button", name="Light theme").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "light dark")


def test_the_theme_changes_in_a_browser_that_refuses_storage(page, tmp_path):
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw 1; }})")
    show(page, runs.passing(tmp_path))
    page.get_by_role("button", name="Dark theme").click()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_tap_on_a_marker_opens_its_card_and_hits_nothing_else(phone, tmp_path):
    show(phone, runs.failing(tmp_path))
    phone.evaluate(
        """() => {
        window.clicks = [];
        const note = ({ target }) => clicks.push([!!target.closest('#plot'), location.hash]);
        addEventListener('click', note, true);
        }"""
    )
    phone.locator("#drawing .marker").tap()
    expect(phone.locator("#finding-1 .verdict")).to_be_in_viewport()
    phone.wait_for_function("() => clicks.length")
    assert phone.evaluate("clicks") == [[True, ""]]


@pytest.mark.parametrize(("keys", "number"), [("n]", 2), ("nn", 2), ("nnn", 3), ("[", 2)])
def test_enter_opens_what_the_readout_names(page, tmp_path, keys, number):
    run, result = runs.failing(tmp_path)
    first = replace(result.findings[0], since=5, at=6)
    result.findings = [first, *(replace(first, signature=x, since=7, at=8) for x in "bc")]
    show(page, (run, result))
    for key in keys:
        page.press("#plot", key)
    expect(page.locator("#readout b").nth(1)).to_have_text(f"finding {number}")
    page.press("#plot", "Enter")
    expect(page).to_have_url(re.compile(f"#finding-{number}$"))


def test_the_filter_of_the_logs_takes_a_number_whole(page, tmp_path):
    texts = ["alpha.2 ran", "ALPHA.2.", "alpha.20 ran", "alpha-2", "12 (a)", "2 (a)", "id 3f85f6"]
    logs = [(4, "scheduler", text) for text in texts]
    show(page, runs.store(tmp_path, runs.requeue(stuck=True), logs=logs))
    for wanted, shown in [
        ("alpha.2", texts[:2]),
        ("alpha.", texts[:3]),
        ("2 (a", ["2 (a)"]),
        ("3f8", ["id 3f85f6"]),
    ]:
        page.get_by_label("Filter by text").fill(wanted)
        expect(page.locator(".lines .log:visible")).to_have_text(shown)


def test_a_phone_does_not_scroll_sideways(page, tmp_path):
    page.set_viewport_size({"width": 380, "height": 700})
    show(page, runs.hostile(tmp_path))
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_hostile_text_stays_text_in_the_report(page, tmp_path):
    show(page, runs.hostile(tmp_path))
    for key in "]]]":
        page.press("#plot", key)
    expect(page.locator("#readout")).to_contain_text("</script><script>")
    for text in (*runs.HOSTILE[:3], r"\x1b[31mred\x00", r"\udcff", "[bold]"):
        expect(page.locator(".log", has_text=text)).to_have_count(1)
    expect(page.locator("script")).to_have_count(2)
    expect(page.locator("img")).to_have_count(0)
    assert page.evaluate("window.hacked") is None


def test_the_index_keeps_hostile_text_and_leads_to_a_report(page, tmp_path):
    run, _ = runs.hostile(tmp_path / "javascript:a #<b>?")
    page.goto(write_index(tmp_path).as_uri())
    expect(page.locator("#runs")).to_contain_text("javascript:a #<b>?")
    expect(page.locator("script")).to_have_count(1)
    page.locator("#signatures .wide a").click()
    expect(page.locator("#replay")).to_contain_text(run.path.name)


def test_a_hunts_page_shows_its_cause_its_curve_and_its_lines_as_text(page, tmp_path):
    record = read_record(ROOT / "tests/hunt/formats/1")
    record.discoveries = [2.0, 3.0, 9.0]
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(write_hunt_page(tmp_path, record).as_uri())
    expect(page.locator("#verdict")).to_have_text("fail")
    expect(page.locator("#cause-1 pre")).to_contain_text("compacting</b>")
    assert page.locator(".curve path").bounding_box()["height"] > 100
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("also_fails", [False, True])
def test_the_index_shows_an_expected_finding_in_red_only_if_it_failed_another_run(
    page, tmp_path, also_fails
):
    if also_fails:
        runs.failing(tmp_path / "a")
    runs.failing(tmp_path / "b", experiment=runs.EXPERIMENT + "expect: {fail: [stuck-running]}\n")
    page.goto(write_index(tmp_path).as_uri())
    tags = page.locator("#signatures .tag")
    expect(tags).to_have_text(["new"] if also_fails else ["new", "expected"])
    is_red = """tag => getComputedStyle(tag).getPropertyValue('--tone')
        === getComputedStyle(tag).getPropertyValue('--fail')"""
    assert tags.first.evaluate(is_red) == also_fails
    assert ("1 of them expected" in page.locator("header").inner_text()) != also_fails
