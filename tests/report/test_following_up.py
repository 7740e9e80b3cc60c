"""From a finding to its cause in a browser, on a soak with rebuilds."""

import re

import pytest
from playwright.sync_api import expect

from chaos.report.pages.index import write_index
from chaos.report.pages.run_page import write_report

pytestmark = [pytest.mark.browser, pytest.mark.long]
REQUEUE, HOLD, HELD, LEAK = "#finding-2", "#finding-4", "#finding-5", "#finding-6"


@pytest.fixture(scope="module")
def address(soak):
    return write_report(*soak).as_uri()


def card(page, address, link):
    page.goto(address + link)
    return page.locator(link)


def shown_range(page):
    return page.evaluate("[timeline.from, timeline.to]")


def test_a_finding_after_a_rebuild_has_evidence_of_its_own_cluster_alone(page, address, soak):
    run, result = soak
    job = result.findings[1].evidence["job"]["id"]
    assert any(each.text == f"cluster 1: job {job} is running" for each in run.log_lines())
    found = card(page, address, REQUEUE)
    expect(found.locator(".logs .job", has_text=f"cluster 2: job {job} is running")).to_have_count(
        1
    )
    expect(found.locator(".log", has_text=re.compile("cluster [134]"))).to_have_count(0)
    times = found.locator(".moments a").evaluate_all("all => all.map(a => +a.hash.split('/')[1])")
    assert result.rebuilt_at[0] < min(times) < max(times) < result.rebuilt_at[1]


def test_the_life_chart_shows_the_partition_and_says_what_is_left_out(page, address, soak):
    found, finding = card(page, address, REQUEUE), soak[1].findings[1]
    expect(found.locator(".verdict")).to_contain_text(f"partition {finding.node}")
    cause, parted = found.locator(".life .cause"), found.locator(".life b").first
    expect(cause).to_contain_text(f"partition {finding.node}")
    assert cause.bounding_box()["x"] < parted.bounding_box()["x"]
    faults = [x for x in soak[1].faults if soak[1].rebuilt_at[0] < x.at <= finding.at]
    left_out = int(re.search(r"(\d+) other faults", found.locator(".folded").inner_text())[1])
    told = found.locator(".story :is(.fault, .cause)").filter(has_not_text="end of")
    assert left_out + told.count() == len(faults) > 5


def test_a_hold_that_hit_another_job_shows_the_hold_and_what_came_of_it(page, address):
    expect(card(page, address, HOLD).locator(".life .cause")).to_contain_text("hold of job")
    expect(page.locator(f".kin:has({HOLD}) .card")).to_have_count(2)
    expect(page.locator(f".kin {HELD} .verdict")).to_contain_text("hold of job")


def test_the_logs_have_every_node_before_and_after_with_a_filter(page, address, soak):
    run, result = soak
    found, finding = card(page, address, REQUEUE), result.findings[1]
    rows = found.locator(".lines tr")
    texts = rows.all_inner_texts()
    wrong = next(n for n, text in enumerate(texts) if "first seen to be wrong" in text)
    assert all(any("cluster 2" in text for text in side) for side in (texts[:wrong], texts[wrong:]))
    assert any(f"partition {finding.node}" in text for text in texts[1:wrong])
    lines = found.locator(".lines tr:has(.log):visible")
    assert len(set(lines.locator(".who").all_inner_texts())) >= 3
    found.get_by_label("Filter by text").fill("OLD snapshot")
    assert set(lines.locator(".who").all_inner_texts()) == {finding.node}
    found.get_by_label("Filter by text").fill("")
    found.get_by_label("only unusual").check()
    expect(lines.locator("mark", has_text="ignoring the old snapshot").first).to_be_visible()
    expect(lines.filter(has_text="starting job")).to_have_count(0)
    found.get_by_label(finding.node).uncheck()
    expect(lines.filter(has_text="ignoring")).to_have_count(0)
    link = found.get_by_role("link", name=finding.node, exact=True).get_attribute("href")
    assert "ignoring the old snapshot" in (run.path / link).read_text()


def test_the_timeline_leads_back_to_the_finding_by_its_marker_and_by_back(page, address):
    page.goto(address)
    found = page.locator(REQUEUE)
    found.locator("summary").first.click()
    for way_back in (page.go_back, page.locator("#drawing .marker", has_text="2").click):
        found.get_by_role("link", name="Show on the timeline").click()
        expect(page.locator("#readout")).to_contain_text("finding 2")
        expect(found.locator(".verdict")).not_to_be_in_viewport()
        way_back()
        expect(found.locator(".verdict")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#plot")).to_be_in_viewport()


def test_a_link_opens_its_card_and_the_index_has_one(page, address, soak):
    page.goto(write_index(soak[0].path.parent).as_uri())
    page.get_by_role("link", name="hold hits another job").click()
    expect(page.locator(f"{HOLD} .verdict")).to_be_in_viewport()
    page.locator(f"{LEAK} summary").first.click()
    page.locator(LEAK).get_by_role("link", name="Link to this finding").click()
    assert page.url == address + LEAK
    page.reload()
    expect(page.locator(f"{LEAK} .verdict")).to_be_in_viewport()


def drag(page, start, end):
    page.locator("#plot").scroll_into_view_if_needed()
    box = page.locator("#plot").bounding_box()
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] * start, y)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * end, y, steps=4)
    page.mouse.up()


def test_a_plain_mouse_zooms_and_then_moves_and_the_view_has_a_link(page, address):
    page.goto(address)
    drag(page, 0.4, 0.6)
    start, end = shown_range(page)
    drag(page, 0.7, 0.3)
    moved = shown_range(page)
    assert (moved[0] > start, moved[1] - moved[0]) == (True, pytest.approx(end - start))
    page.reload()
    assert shown_range(page) == pytest.approx(moved, abs=0.01)
    page.go_back()
    expect(page.locator("#range")).to_contain_text("0.00s to ")


def test_a_finger_moves_it_too(phone, address):
    phone.goto(f"{address}#timeline/60-80")
    box, touch = phone.locator("#plot").bounding_box(), phone.context.new_cdp_session(phone)
    for kind, x in [("touchStart", 300), ("touchMove", 250), ("touchMove", 200), ("touchEnd", 0)]:
        points = [{"x": x, "y": box["y"] + 60}] if x else []
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(phone).not_to_have_url(re.compile("60-80"))
    start, end = shown_range(phone)
    assert (start > 65, end - start) == (True, pytest.approx(20))


def test_on_a_phone_the_legends_are_whole_and_a_tap_reads(phone, address):
    found = card(phone, address, REQUEUE)
    found.locator(".life .cause").tap()
    expect(found.locator(".life output").first).to_contain_text("partition w")
    phone.goto(f"{address}#timeline/60-80")
    edges = phone.locator("#drawing :is(.key, .title), .legend li").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().right)"
    )
    plot = phone.locator("#plot").bounding_box()
    assert max(edges) <= plot["x"] + plot["width"]
    assert phone.evaluate("document.documentElement.scrollWidth") <= 380
    expect(phone.locator("#drawing .key", has_text="…")).to_have_count(0)
    phone.touchscreen.tap(150, plot["y"] + 30)
    expect(phone.locator("#readout")).to_contain_text("Jobs by state")


def test_a_doubt_has_its_time_its_node_its_logs_and_its_marker(page, address, soak):
    (doubt,) = soak[1].doubt_details
    found = card(page, address, "#doubt-1")
    expect(found.locator("dl")).to_contain_text(f"{doubt.at:.2f}s")
    expect(found.locator("dd", has_text=re.compile(f"^{doubt.node}$"))).to_be_visible()
    expect(found.locator(".log").last).to_contain_text("cluster 2")
    found.get_by_role("link", name="Show on the timeline").click()
    page.locator("#drawing .marker.doubt").click()
    expect(found.locator("dl")).to_be_in_viewport()


def test_a_leak_has_its_group_drawn(page, address, soak):
    found = card(page, address, LEAK)
    expect(found.locator(".life .leaked").first).to_have_text(re.compile(r"\d tasks of watcher"))
    expect(found.locator(".verdict")).to_contain_text("(leader)")
    node = soak[1].findings[-1].node
    expect(page.locator("#drawing .key", has_text=f"watcher on {node}")).to_have_count(1)


def test_the_times_of_recovery_are_in_the_report_and_in_the_index(page, address, soak):
    page.goto(write_index(soak[0].path.parent).as_uri())
    kind, row = next(iter(soak[1].recovery.items()))
    said = f"{row['clean'].median:.1f}s, worst {row['clean'].worst:.1f}s"
    expect(page.locator("#recovery tr", has_text=kind).first).to_contain_text(said)
    page.locator("#recovery .times a").first.click()
    expect(page.locator("#recovery")).to_be_in_viewport()
    expect(page.locator("#recovery tr", has_text=kind).first).to_contain_text(said)
