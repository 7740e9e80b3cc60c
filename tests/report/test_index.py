import re
from urllib.parse import unquote

import msgspec
import pytest

from chaos.history.result import Times
from chaos.report.pages.index import write_index
from chaos.spec.problems import BadInput
from chaos.store.folder import write_whole
from tests.report import stored_runs as runs

OTHER = runs.EXPERIMENT.replace("name: requeue", "name: other")
UNCHECKED = runs.EXPERIMENT + "checks: {stuck-running: false}\n"
HIT, MISS, DOUBT = {"stuck": True}, {}, {"doubt": "a wait timed out"}


def store(folder, day, *, time="02:00", experiment=runs.EXPERIMENT, **options):
    events = runs.requeue(date=f"2026-03-{day:02}T{time}:00+00:00", **options)
    return runs.store(folder / f"night {day}" / "shard#1", events, experiment=experiment)[0]


def index(folder):
    return write_index(folder).read_text(encoding="utf-8")


def signature_row(folder):
    """The standing, the nights hit and the runs hit."""
    page = index(folder)
    table = page[page.index('<section id="signatures">') : page.index("</table>")]
    return re.search('class="tag [^"]*">(.*?)<', table)[1], *re.findall(r'"n">(\d+ of \d+)', table)


@pytest.mark.parametrize(
    ("nights", "row"),
    [
        ([[MISS], [HIT, MISS]], ("new", "1 of 2", "1 of 3")),
        ([[HIT], [MISS], [HIT]], ("recurring", "2 of 3", "2 of 3")),
        ([[HIT], [MISS]], ("gone", "1 of 2", "1 of 2")),
        ([[HIT], [DOUBT]], ("not retested", "1 of 1", "1 of 1")),
        ([[HIT], [MISS, DOUBT]], ("not retested", "1 of 2", "1 of 2")),
        ([[HIT], [{"experiment": OTHER}]], ("not retested", "1 of 1", "1 of 1")),
        ([[HIT], [{"experiment": UNCHECKED}]], ("not retested", "1 of 1", "1 of 1")),
        ([[HIT, HIT | {"experiment": OTHER}], [MISS]], ("not retested", "1 of 2", "2 of 3")),
    ],
)
def test_a_signature_is_gone_only_if_it_was_looked_for(tmp_path, nights, row):
    for day, night in enumerate(nights, 1):
        for options in night:
            store(tmp_path, day, **options)
    assert signature_row(tmp_path) == row


def test_midnight_does_not_part_a_night(tmp_path):
    store(tmp_path, 1, time="23:58", **HIT)
    store(tmp_path, 2, time="00:02")
    assert signature_row(tmp_path) == ("new", "1 of 1", "1 of 2")


@pytest.mark.parametrize("lost", [["plan.json"], ["result.json", "experiment.yaml"]])
def test_an_unreadable_run_is_listed_and_proves_nothing_gone(tmp_path, lost):
    store(tmp_path, 1, **HIT)
    store(tmp_path, 2)
    path = store(tmp_path, 2).path
    broken = path.rename(path.with_name("20260302T020000Z-broken-1"))
    for name in lost:
        (broken / name).unlink()
    page = index(tmp_path)
    assert "<b>1 run</b> unreadable" in page
    assert broken.name in page
    assert 'id="verdict">inconclusive<' in page
    assert signature_row(tmp_path)[0] == "not retested"


def test_missing_reports_are_written_and_linked(tmp_path):
    kept, missing = store(tmp_path, 1).path, store(tmp_path, 2, **HIT).path
    (kept / "report.html").write_text("as it was")
    links = {tmp_path / unquote(link) for link in re.findall(r'href="(\./[^"#]*)', index(tmp_path))}
    assert links == {kept / "report.html", missing / "report.html"}
    assert (kept / "report.html").read_text() == "as it was"
    assert "stuck-running" in (missing / "report.html").read_text(encoding="utf-8")


def test_a_folder_with_no_run_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match="no stored run"):
        write_index(tmp_path)


def test_runs_with_other_params_are_never_pooled(tmp_path):
    for options in (HIT, HIT, MISS | {"experiment": runs.EXPERIMENT + "params: {slots: 3}\n"}):
        store(tmp_path, 1, **options)
    assert signature_row(tmp_path) == ("new", "1 of 1", "2 of 2")
    assert "reference with slots=" in index(tmp_path)


@pytest.mark.parametrize("same_night", [True, False])
def test_a_cluster_that_never_came_clean_is_not_hidden_by_one_that_did(tmp_path, same_night):
    quick, never = store(tmp_path, 1), store(tmp_path, 1 if same_night else 2)
    for run, times in ((quick, Times(2, 0.5, 2.2, 2.0)), (never, Times(unreached=5))):
        result = run.result()
        result.recovery = {"partition": {"clean": times}}
        write_whole(run.path / "result.json", msgspec.json.encode(result))
    page = index(tmp_path)
    table = page[page.index('<section id="recovery">') : page.index('<section id="runs">')]
    text = re.sub("<[^>]*>", "", table)
    assert ("5 times never" in text, "0.5s, worst 2.2s" in text) == (True, same_night)
    (link,) = re.findall(r'href="([^"#]*)#recovery"[^>]*class="never"', table)
    assert (tmp_path / unquote(link)).parent == never.path


@pytest.mark.parametrize(("day_of_the_hit", "verdict"), [(2, "pass"), (1, "fail")])
def test_a_hit_makes_up_for_a_miss_of_the_same_night(tmp_path, day_of_the_hit, verdict):
    race = runs.EXPERIMENT + "expect: {fail: [stuck-running], may_fail: [divergence, progress]}\n"
    store(tmp_path, 2, experiment=race, **MISS)
    store(tmp_path, day_of_the_hit, time="02:10", experiment=race, **HIT)
    assert f'id="verdict">{verdict}<' in index(tmp_path)
