import json
import os
import re
import stat
from datetime import UTC, datetime
from pathlib import Path

import pytest

from chaos.hunt.knowledge import KnownMoment, Tried
from chaos.hunt.memory import FORMAT, Memory, keep, recall
from chaos.hunt.terms import FaultChoice, Moment
from chaos.spec.problems import BadInput
from chaos.store.folder import write_whole
from chaos.store.hunt import Cause, read_record

LINE, KILL, PAUSE = (
    Moment("log", "a", "taking over"),
    FaultChoice("kill", "a"),
    FaultChoice("pause", "a"),
)
STORED = Path(__file__).with_name("formats")


def memory(*tried, day="01", moment=LINE, causes=()):
    known = KnownMoment(
        moment, f"2026-03-{day}T02:00:00+00:00", tried=[Tried(*each) for each in tried]
    )
    return Memory(FORMAT, "shop", [known], causes=list(causes))


def test_shards_merge_in_one_file_or_by_joining_theirs(tmp_path):
    shards = {"one": memory((KILL, 2), (PAUSE, 1)), "two": memory((KILL, 1), (PAUSE, 3))}
    for name, each in shards.items():
        keep(tmp_path / name, each)
        keep(tmp_path / "shared", each)
    joined = b"\r\n".join((tmp_path / name).read_bytes() for name in (*shards, "one"))
    (tmp_path / "joined").write_bytes(b"\xef\xbb\xbf" + joined)
    for name in ("shared", "joined"):
        assert recall(tmp_path / name, "shop").moments[0].tries() == {KILL: 2, PAUSE: 3}


def test_the_newest_word_on_a_cause_counts(tmp_path):
    there, gone = (
        Cause(["a"], "", checked="2026-03-01T03"),
        Cause(["a"], "", checked="2026-03-02", is_gone=True),
    )
    for cause in (gone, there):
        keep(tmp_path / "file", memory(causes=[cause]))
    assert recall(tmp_path / "file", "shop").causes == [gone]


def test_lines_of_an_old_version_are_forgotten(tmp_path):
    old = memory(moment=Moment("log", "a", "old words"))
    old.moments[0].last_seen = "2026-01-15T02:00:00+00:00"
    for each in (old, memory()):
        keep(tmp_path / "file", each)
    assert [known.moment for known in recall(tmp_path / "file", "shop").moments] == [LINE]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (b"my notes", "file:1: this is not a hunt's memory"),
        (b'{"format": 1, "target": "shop"}\n{"format": 1, "targ', "file:2: this is not"),
        (b'{"format": 9, "target": 1}', "has format 9; upgrade"),
        (b'{"format": 1, "target": "farm"}', "of the target farm, not of shop"),
        (b'{"format": 1, "target": ""}', "not of shop"),
        (b'{"format": 0, "target": "shop"}', "file:1: this is not"),
        pytest.param(b'{"x": ' + b"[" * 200_000, "it is nested too deeply", id="deep"),
    ],
)
def test_a_file_that_is_something_else_is_refused_and_left_alone(tmp_path, text, said):
    (tmp_path / "file").write_bytes(text)
    with pytest.raises(BadInput, match=re.escape(said)):
        keep(tmp_path / "file", memory())
    assert (tmp_path / "file").read_bytes() == text


def moment(**fields):
    return {"moments": [{"moment": ["log", "a", "taking over"]} | fields]}


def cause(**fields):
    return {"causes": [{"signatures": ["a"], "summary": ""} | fields]}


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (moment(last_seen="0001-01-01T00:00:00+00:00"), "moments[0].last_seen is not a date"),
        (moment(last_seen="9999-01-01T00:00:00+00:00"), "last_seen is not a date"),
        (moment(misses=-5000), "misses must be from 0 to"),
        (moment(sightings=10**18), "sightings must be from 0 to"),
        (moment(in_calm=1e-320), "in_calm is too small"),
        (moment(tried=[[["kill", "a"], -1]]), "tried[0].times must be from 0 to"),
        (moment(followed=1, followers=[{"line": "a"}]), "followers[0].gaps is empty"),
        (moment(followers=[{"line": "a", "gaps": [1]}]), "followed is 0"),
        (moment(ways=[{"route": [], "taken": 1}]), "ways[0].route is empty"),
        (moment(moment=["log", "a", "("]), "moment.what is not a regular expression"),
        (moment(moment=["job", "", "dancing"]), "what is not a job's state"),
        (moment(moment=["view", "a", "running", ""]), "before is not a job's state"),
        (moment(moment=["worker", "", "running"]), "what is not a worker's state"),
        ({"timers": [{"effect": "down", "role": "a"}]}, "timers[0].seconds is empty"),
        ({"timers": [{"effect": "down", "role": "a", "seconds": [1e300]}]}, "seconds[0] must be"),
        (cause(signatures=[]), "causes[0].signatures is empty"),
        (cause(checked="yesterday"), "checked is not a date"),
        (cause(hits=7, runs=6), "hits is more than runs"),
        (cause(steps="kill it"), "steps cannot be run"),
        (cause(steps=[{"slep": "1s"}]), "steps cannot be run"),
        (cause(steps=json.loads("[" * 200 + "]" * 200)), "is nested too deeply"),
        (cause(workload={"rate": -1}), "workload cannot be run"),
    ],
)
def test_an_absurd_value_is_named_and_its_file_is_left_alone(tmp_path, damage, said):
    text = json.dumps({"format": 1, "target": "shop"} | damage)
    (tmp_path / "file").write_text(text)
    with pytest.raises(BadInput, match=f"file:1: this memory is damaged: .*{re.escape(said)}"):
        keep(tmp_path / "file", memory())
    assert (tmp_path / "file").read_text() == text


def test_a_clock_that_is_ahead_makes_nothing_be_forgotten(tmp_path):
    today = datetime.now(UTC).isoformat()
    ahead = Memory(FORMAT, "shop", [KnownMoment(LINE, "2150-01-01T00:00:00+00:00")])
    for each in (Memory(FORMAT, "shop", causes=[Cause(["a"], "", checked=today)]), ahead):
        keep(tmp_path / "file", each)
    assert len(recall(tmp_path / "file", "shop").causes) == 1


def test_a_pipe_is_no_memory_and_is_never_replaced_by_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (link := tmp_path / "link").symlink_to("pipe")
    with pytest.raises(BadInput, match="not a regular file"):
        recall(link, "shop")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(link, b"new")
        assert (reader.read(), stat.S_ISFIFO(pipe.stat().st_mode)) == (b"new", True)


def test_the_file_behind_a_link_is_made_and_kept_up_to_date(tmp_path):
    (link := tmp_path / "link").symlink_to("cache/real")
    for tried in ((KILL, 1), (PAUSE, 2)):
        keep(link, memory(tried))
    assert link.is_symlink()
    assert recall(tmp_path / "cache/real", "shop").moments[0].tries() == {KILL: 1, PAUSE: 2}


def test_a_link_to_itself_is_refused_and_stays(tmp_path):
    (link := tmp_path / "link").symlink_to("link")
    with pytest.raises(BadInput, match="cannot read"):
        keep(link, memory())
    with pytest.raises(OSError, match="symbolic links"):
        write_whole(link, b"new")
    assert link.is_symlink()


@pytest.mark.parametrize("folder", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_each_released_format_opens_whole(folder):
    """Never regenerate these folders."""
    recalled, record = recall(folder / "memory.jsonl", "toy"), read_record(folder)
    assert any(known.window and known.tried for known in recalled.moments)
    assert recalled.causes[0].steps == record.causes[0].steps != []
    assert (record.exit, len(record.moments)) == (1, len(recalled.moments))
