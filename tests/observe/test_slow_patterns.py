"""A pattern that backtracks is the target's trouble, and freezes nothing."""

import pytest

from chaos.observe import matching
from chaos.spec import patterns
from tests.observe.readers import reader

BACKTRACKS = r"(?P<id>(a|aa)+)+(?P<state>b)\d"
LINE = "a" * 60 + "b!"
ROWS = r"(?P<id>\d+) (?P<state>\w+)"


@pytest.mark.parametrize(
    ("topic", "key"),
    [("jobs", "lines"), ("jobs", "standby"), ("leader", "lines"), ("metrics", "lines")],
)
def test_a_pattern_that_backtracks_is_unreadable(monkeypatch, topic, key):
    monkeypatch.setattr(patterns, "MATCH_SECONDS", 0.05)
    poll = reader(topic, {key: BACKTRACKS})(LINE)
    assert poll.outcome == "unreadable"
    assert f"`{key}` is too slow" in poll.error


def test_slow_lines_do_not_add_up_without_limit(monkeypatch):
    monkeypatch.setattr(matching, "ANSWER_SECONDS", 0.002)
    poll = reader("jobs", {"lines": ROWS})("".join(f"{n} running\n" for n in range(50_000)))
    assert (poll.outcome, "on one answer" in poll.error) == ("unreadable", True)


def test_only_changed_rows_are_matched(monkeypatch):
    read, matched, fullmatch = reader("jobs", {"lines": ROWS}), [], patterns.Regex.fullmatch
    read("1 running\n2 running\n")
    monkeypatch.setattr(
        patterns.Regex, "fullmatch", lambda own, line: matched.append(line) or fullmatch(own, line)
    )
    read("1 running\n2 failed\n")
    assert matched == ["2 failed"]
