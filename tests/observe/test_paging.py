"""Pages by offset and by number: a list is read whole, or it is unknown."""

import pytest

from chaos.observe.observer import Observer
from chaos.spec.bind import build
from chaos.spec.calls import Observation
from tests.checks.story import scenario
from tests.observe.server import serving

JOBS = [{"id": number, "state": "running"} for number in range(7)]


def read(paging, reply, items="jobs"):
    http = {"port": "api", "path": "/jobs?limit=100", "paging": paging}
    entry = build(Observation, {"http": http, "items": items})
    with serving(scenario(), lambda path, query, headers: reply(query)) as caller:
        return Observer(caller, "controller", "jobs").poll([entry])


def three_from(start):
    return 200, {"jobs": JOBS[start : start + 3], "count": len(JOBS)}


def ids(poll):
    assert (poll.outcome, poll.error) == ("ok", "")
    return [int(row.id) for row in poll.rows]


@pytest.mark.parametrize(
    ("paging", "start"),
    [
        ({"by": "offset"}, lambda at: at),
        ({"by": "offset", "first": 1}, lambda at: at - 1),
        ({"by": "page"}, lambda at: 3 * (at - 1)),
        ({"by": "page", "first": 0}, lambda at: 3 * at),
    ],
)
def test_pages_shorter_than_asked_for_are_followed_to_an_empty_one(paging, start):
    poll = read({"param": "at"} | paging, lambda query: three_from(start(int(query["at"]))))
    assert ids(poll) == list(range(7))


def test_page_past_the_end_may_be_a_404_but_no_other_error():
    def read_up_to(last, status):
        def reply(query):
            return three_from(3 * int(query["p"]) - 3) if int(query["p"]) <= last else (status, {})

        return read({"param": "p", "by": "page"}, reply)

    assert ids(read_up_to(3, 404)) == list(range(7))
    assert read_up_to(2, 500).outcome == read_up_to(0, 404).outcome == "failed"


def test_server_that_repeats_its_last_page_needs_a_total():
    def clamped(query):
        return three_from(3 * min(int(query["p"]), 3) - 3)

    poll = read({"param": "p", "by": "page"}, clamped)
    assert (poll.outcome, "two pages are the same" in poll.error) == ("unreadable", True)
    assert ids(read({"param": "p", "by": "page", "total": "count"}, clamped)) == list(range(7))


def test_rows_are_counted_before_a_filter():
    paging = {"param": "at", "by": "offset", "rows": "jobs"}
    poll = read(paging, lambda query: three_from(int(query["at"])), items="jobs[?id > `3`]")
    assert ids(poll) == [4, 5, 6]


def test_list_that_ends_short_of_its_total_is_unknown():
    paging = {"param": "p", "by": "page", "total": "count"}
    poll = read(paging, lambda query: three_from(3 * int(query["p"])))
    assert (poll.outcome, "after 4 of 7 rows" in poll.error) == ("unreadable", True)
