import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.history.events import Row
from chaos.observe.answer import Answer
from tests.observe.readers import reader

ONE = [Row("1", "running")]


def job(number, state="running", **more):
    return {"id": number, "state": state, **more}


@pytest.mark.parametrize(
    ("entry", "answer"),
    [
        ({}, [job(1)]),
        ({}, job(1)),
        ({}, b'\xef\xbb\xbf[{"id": 1, "state": "running"}]'),
        ({}, b'[{"id": 1, "state": "running", "note": "\xff"}]'),
        ({}, '{"id": 1, "state": "running"}\r\n'),
        ({"items": "a.b"}, {"a": {"b": [job(1)]}}),
        ({"items": "queues[].jobs[]"}, {"queues": [{"jobs": []}, {"jobs": [job(1)]}]}),
        ({"fields": {"id": "_key"}}, {"1": {"state": "running"}}),
        ({"fields": {"id": "_key", "state": "_value"}}, {"1": "running"}),
        ({"lines": r"(?P<id>\d+) (?P<state>\w+)"}, "\n1 running \r\n"),
        ({"lines": r"(?P<id>\w+) (?P<state>\w+)", "items": "[1:]"}, "ID STATE\n1 running\n"),
    ],
)
def test_each_shape_of_answer_reads_as_the_same_row(entry, answer):
    assert reader("jobs", entry)(answer).rows == ONE


@pytest.mark.parametrize(
    ("entry", "answer"),
    [
        ({}, []),
        ({}, "null"),
        ({"items": "jobs"}, {"jobs": None}),
        ({}, Answer("ok", [b""], may_be_empty=True)),
        ({"lines": "(?P<id>.)(?P<state>.)"}, "\n"),
    ],
)
def test_these_list_no_jobs(entry, answer):
    poll = reader("jobs", entry)(answer)
    assert (poll.outcome, poll.rows) == ("ok", [])


@pytest.mark.parametrize(
    ("entry", "answer", "outcome", "error"),
    [
        ({}, "", "unreadable", "the answer is empty"),
        ({}, {}, "unreadable", "no value for the field 'id'"),
        ({}, {"error": "no"}, "unreadable", "no value for the field 'id'"),
        ({}, "<html>", "unreadable", "not JSON"),
        ({}, '[{"id": 1, "state": "running"}', "unreadable", "not JSON"),
        ({}, [job([1])], "unreadable", "more than a single value"),
        ({"items": "jobs"}, {"tasks": []}, "unreadable", "finds no list"),
        ({"items": "jobs[?id]"}, {}, "unreadable", "finds no list"),
        ({"fields": {"retries": "n"}}, [job(1, n="x")], "unreadable", "not a number"),
        ({"fields": {"name": "length(n)"}}, [job(1)], "unreadable", "cannot evaluate"),
        ({"lines": r"(?P<id>\d) (?P<state>\w+)"}, "1 running\noops", "unreadable", "oops"),
        ({"items": "jobs", "when": "!errors"}, {"jobs": [], "errors": [1]}, "failed", "`when`"),
        ({}, Answer("failed", [b"[]"], "HTTP 500"), "failed", "[]"),
    ],
)
def test_these_are_unknown_and_never_no_jobs(entry, answer, outcome, error):
    poll = reader("jobs", entry)(answer)
    assert poll.outcome == outcome
    assert error in poll.error


def test_a_poll_holds_only_what_changed():
    read = reader("jobs")
    read([job(1), job(2), job(3, elapsed=1)])
    poll = read([job(2, "succeeded"), job(3, elapsed=2), job(4)])
    assert (poll.rows, poll.gone) == ([Row("2", "succeeded"), Row("4", "running")], ["1"])


def test_a_read_that_fails_halfway_loses_no_change():
    read = reader("jobs", {}, {})
    assert read([job(1)], "oops").outcome == "unreadable"
    assert read([job(1)], []).rows == ONE


def test_after_standing_by_a_node_tells_everything_again():
    read = reader("jobs", {"standby": "not the primary"})
    read([job(1)])
    assert read(Answer("failed", [b""], "exit 1", b"not the primary")).outcome == "standby"
    assert read([job(1)]).rows == ONE


def test_raw_states_are_kept_and_an_unmapped_one_is_unknown():
    poll = reader("jobs", {"states": {"4": "succeeded"}})([job(1, 4), job(2, 9)])
    assert poll.rows == [Row("1", "succeeded", "4"), Row("2", "unknown", "9")]


listings = st.lists(st.builds(job, st.integers(1, 4), st.sampled_from(["running", "failed"])))


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(listings, listings), max_size=6))
def test_the_changes_add_up_to_the_last_row_of_the_last_entry(answers):
    read, view = reader("jobs", {}, {}), {}
    for pair in answers:
        poll = read(*pair)
        view = {key: row for key, row in view.items() if key not in poll.gone}
        view |= {row.id: row for row in poll.rows}
        assert view == {
            str(each["id"]): Row(
                str(each["id"]), each["state"], rows=[x["id"] for x in rows].count(each["id"])
            )
            for rows in pair
            for each in rows
        }
