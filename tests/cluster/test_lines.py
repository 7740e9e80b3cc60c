import pytest

from chaos.cluster.lines import LONGEST, OVERLAP, LineSplitter


def batches(*chunks):
    found = []
    splitter = LineSplitter(found.append)
    for chunk in chunks:
        splitter.feed(chunk)
    splitter.close()
    return found


def test_the_lines_of_a_chunk_come_together():
    assert batches(b"a\r\n\nb\nc", b"d", b"\ne") == [["a", "", "b"], ["cd"], ["e"]]


def test_a_character_may_span_chunks_and_bad_bytes_are_shown():
    assert batches(b"\xc3", b"\xa9 \xff\n", b"\xc3") == [["é \\xff"], ["\\xc3"]]


@pytest.mark.parametrize("size", [1000, LONGEST, 1 << 20])
@pytest.mark.parametrize("length", [LONGEST, LONGEST + 1, 2 * LONGEST - OVERLAP, 300_000])
def test_a_long_line_comes_whole_in_overlapping_pieces(size, length):
    line = " ".join(map(str, range(length)))[:length]
    data = f"{line}\nnext\n".encode()
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    first, *others, last = (piece for batch in batches(*chunks) for piece in batch)
    assert (first + "".join(piece[OVERLAP:] for piece in others), last) == (line, "next")
    assert all(OVERLAP < len(piece) <= LONGEST for piece in (first, *others))


def test_a_line_that_never_ends_is_not_held_back():
    pieces = []
    splitter = LineSplitter(pieces.extend)
    for _ in range(100):
        splitter.feed(b"x" * (LONGEST - OVERLAP))
    assert len(pieces) == 99
