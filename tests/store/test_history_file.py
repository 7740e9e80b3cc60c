import gzip

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.history import events as e
from chaos.spec.problems import BadInput
from chaos.store import logs
from chaos.store.history_file import HistoryWriter, read_history

quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)
times = st.floats(0, 1e6)
text = st.text(max_size=8)
rows = st.builds(e.Row, text, text, text, st.none() | text, retries=st.none() | st.integers(0, 9))
events = st.lists(
    st.builds(
        e.JobsPoll, st.lists(rows, max_size=3), st.lists(text, max_size=2), node=text, t=times
    )
    | st.builds(e.Logged, text, text, t=times)
    | st.builds(
        e.LedgerPoll, st.lists(st.builds(e.Entry, st.just("beat"), text, text, text, times))
    )
    | st.builds(e.NodeDown, text, st.none() | st.integers(0, 255))
    | st.builds(e.Ended, st.booleans()),
    max_size=6,
)


def written(folder, history):
    """The file's path, and its size after each event."""
    path, sizes = folder.mktemp("history") / "history.jsonl.gz", []
    writer = HistoryWriter(path)
    for event in history:
        writer.append(event)
        writer.flush()
        sizes.append(path.stat().st_size)
    writer.close()
    return path, sizes


@quick
@given(history=events)
def test_a_history_reads_back_as_written_and_as_plain_gzip(tmp_path_factory, history):
    path, _ = written(tmp_path_factory, history)
    plain = path.with_suffix("")
    plain.write_bytes(gzip.decompress(path.read_bytes()))
    assert list(read_history(path)) == list(read_history(plain)) == history


@quick
@given(history=events, cut=st.integers(0, 400))
def test_a_file_torn_anywhere_gives_all_that_was_flushed(tmp_path_factory, history, cut):
    path, sizes = written(tmp_path_factory, history)
    path.write_bytes(path.read_bytes()[:cut])
    found = list(read_history(path))
    assert found == history[: len(found)]
    assert len(found) >= sum(size <= cut for size in sizes)


@quick
@given(history=events, place=st.integers(12, 400), flip=st.integers(1, 255))
def test_damage_never_reads_as_another_whole_history(tmp_path_factory, history, place, flip):
    path, _ = written(tmp_path_factory, [*history, e.Ready(t=7)])
    content = bytearray(path.read_bytes())
    content[place % len(content)] ^= flip
    path.write_bytes(content)
    found = list(read_history(path))
    whole = found[-1:] == [e.Ready(t=7)]
    assert not whole or found[:-1] == history


def test_a_later_format_is_refused_by_name(tmp_path):
    path = tmp_path / "history.jsonl"
    path.write_bytes(msgspec.json.encode(e.Began(e.FORMAT + 1, "", 1, "local")) + b"\n")
    with pytest.raises(BadInput, match="upgrade schedchaos"):
        list(read_history(path))


def test_logs_rotate_but_keep_what_is_near_a_finding(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "SEGMENT", 100)
    log = logs.NodeLog(tmp_path, "node")
    for second in range(200):
        log.write(second, f"  line {second}")
        if second == 50:
            log.pin()
    log.close()
    lines = list(logs.read_log(tmp_path, "node"))
    assert lines == sorted(lines)
    assert {(50, "node", "  line 50"), (199, "node", "  line 199")} <= set(lines)
    assert len(list(tmp_path.iterdir())) <= logs.KEPT_SEGMENTS + 3
