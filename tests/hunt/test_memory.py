import re
from pathlib import Path

import pytest

from chaos.hunt.atlas import Known, Tried
from chaos.hunt.memory import FORMAT, Memory, keep, recall
from chaos.hunt.terms import Blow, Moment
from chaos.spec.problems import BadInput
from chaos.store.hunt import Cause, read_record

LINE, KILL, PAUSE = Moment("log", "a", "taking over"), Blow("kill", "a"), Blow("pause", "a")
STORED = Path(__file__).with_name("formats")


def memory(*tried, day="01", moment=LINE, causes=()):
    known = Known(moment, f"2026-03-{day}T02:00:00+00:00", tried=[Tried(*each) for each in tried])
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
    ],
)
def test_a_file_that_is_something_else_is_refused_and_left_alone(tmp_path, text, said):
    (tmp_path / "file").write_bytes(text)
    with pytest.raises(BadInput, match=re.escape(said)):
        keep(tmp_path / "file", memory())
    assert (tmp_path / "file").read_bytes() == text


@pytest.mark.parametrize("folder", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_each_released_format_opens_whole(folder):
    """Never regenerate these folders."""
    recalled, record = recall(folder / "memory.jsonl", "toy"), read_record(folder)
    assert any(known.window and known.tried for known in recalled.moments)
    assert recalled.causes[0].steps == record.causes[0].steps != []
    assert (record.exit, len(record.moments)) == (1, len(recalled.moments))
