import re
import tracemalloc
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.spec.patterns import Regex
from chaos.store.templates import Templates, readable


@pytest.mark.parametrize(
    ("lines", "template"),
    [
        (
            ["16:25:31.091 INFO job 7 ended", "2026-03-01T02:00:00Z INFO job beta.12 ended"],
            r"INFO job \S+ ended",
        ),
        (
            ["[2026-03-01T02:00:00.123] sched: Allocate JobId=12 NodeList=c1 Partition=main"],
            r"sched: Allocate JobId=\S+ NodeList=\S+ Partition=main",
        ),
        (["Mar  1 02:00:00 lease lost", "Dec 25 17:00:01 lease lost"], "lease lost"),
        (["requeued [a, b] at once", "requeued [] at once"], "requeued .* at once"),
        (
            [f'{{"ts":1.5,"msg":"checkpoint","pod":"{name}"}}' for name in ("web", "db")],
            r'msg":"checkpoint',
        ),
        (
            ['{"time": 1, "host": "a", "pid": 2, "thread": "t", "msg": "saving 3 jobs"}'],
            r'msg": "saving \S+ jobs',
        ),
        (["ts=1 host=a pid=2 tid=3 seq=4 span=5 action=writing n=6"], "action=writing"),
        (
            ["pid 1 tid 2 seq 3 span 4 line 5 col 6 the checkpoint has now begun"],
            r"tid \S+ seq \S+ span \S+ line \S+ col \S+ the checkpoint has now begun",
        ),
        (["\x1b[32mINFO\x1b[0m the password is [secret] now"], "INFO.* the password is .* now"),
        (["cost (in $) is a+b?"], r"cost \(in \$\) is a\+b\?"),
        (["12:00 -- 17", ""], None),
    ],
)
def test_lines_of_one_kind_share_a_template(lines, template):
    assert {Templates().of(line) for line in lines} == {template}


def test_a_template_is_shown_as_a_line():
    assert readable(Templates().of("job 7 (a.*b) of [x, y] ends")) == "job … (a.*b) of … ends"


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.text(max_size=500) | st.text("ab1 \"'[],:=.\\${}\x1b", max_size=60))
def test_a_template_is_printable_and_matches_its_line(line):
    line = line.replace("\n", " ")
    if template := Templates().of(line):
        assert Regex.parse(template).search(line)
        assert not re.search(r"[\x00-\x1f]", template)


@pytest.mark.long
def test_memory_is_flat_over_distinct_lines_and_an_old_line_keeps_its_template():
    random, templates = Random(1), Templates()
    assert templates.of("INFO taking over") == "INFO taking over"

    def held_after(count):
        for _ in range(count):
            words = ["".join(random.choices("abcdefgh", k=9)) for _ in range(6)]
            templates.of(" ".join(["INFO", "request", "from", *words][random.randrange(4) :]))
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early, late = held_after(3000), held_after(6000)
    finally:
        tracemalloc.stop()
    assert late < early * 1.1
    assert [templates.of("checkpoint begins") for _ in range(2)] == [None, "checkpoint begins"]
    assert templates.of("INFO taking over") == "INFO taking over"
