"""Rows that are cut down to the mapped keys read as the whole rows do."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.observe.answer import Answer, Unreadable
from chaos.observe.jobs import JobsReader
from chaos.observe.table import Table
from chaos.spec.bind import build
from chaos.spec.calls import Observation

EXPRESSIONS = [
    *("a", "a.b", "a.b.c", "b.a", "a || b.c", "a[0].b", "a[?b == `1`].c | [0]", "[a, c.a]"),
    *("{a: b}.a", "keys(@)", "*.a", "a.*", "to_string(a)", '"a.b"', '"\\""', "[0]", "`1`"),
]
keys = st.sampled_from(["a", "b", "c", "a.b", '"', "other"])
values = st.recursive(
    st.sampled_from([None, True, 1, 1.5, "", "é\n"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


def table(**fields):
    return Table(build(Observation, {"exec": ["x"], "items": "data.jobs", "fields": fields}), ())


def answer(rows, **style):
    return Answer("ok", [json.dumps({"data": {"jobs": rows}}, **style).encode()])


def read(table, rows):
    try:
        return [table.fields(row) for row in rows]
    except Unreadable:
        return None


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    expressions=st.lists(st.sampled_from(EXPRESSIONS), min_size=1, max_size=3),
    rows=st.lists(st.dictionaries(keys, values), max_size=3) | st.lists(values, max_size=2),
    indent=st.sampled_from([None, 2]),
)
def test_trimming_changes_no_field(expressions, rows, indent):
    both = table(**dict(zip("xyz", expressions, strict=False)))
    whole = answer(rows, indent=indent)
    assert read(both, both.trimmed(whole)) == read(both, both.split(whole))


@pytest.mark.parametrize("state", ["status.phase", "phase || 'none'"])
def test_a_running_clock_leaves_a_row_as_it_was(state):
    def rows(age, phase):
        row = {"id": 1, "age": age, "phase": phase, "status": {"phase": phase, "for": age}}
        return table(id="id", state=state).trimmed(answer([row]))

    assert rows(1, "RUN") == rows(2, "RUN") != rows(2, "DONE")


def test_a_reader_that_meets_running_clocks_reports_only_real_changes():
    entry, reader = build(Observation, {"exec": ["x"], "items": "data.jobs"}), JobsReader()

    def changes(age, **states):
        rows = [{"id": job, "age": age, "state": state} for job, state in states.items()]
        poll = reader.read([(entry, answer(rows))])
        return {row.id: row.state for row in poll.rows}, poll.gone

    changes(1, a="pending", b="pending", c="running")
    assert changes(2, a="running", b="pending") == ({"a": "running"}, ["c"])
    assert changes(3, a="running", b="pending") == ({}, [])
