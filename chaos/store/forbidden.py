"""This module searches log lines for the patterns under `forbid`."""

from collections.abc import Iterator
from typing import NamedTuple

from chaos.spec.patterns import PatternTooSlow, Regex
from chaos.spec.scenario import Scenario

_EXCERPT = 2000
_LEAD_IN = 200
_MOST_AT_ONCE = 100
"""A pattern gives at most this many hits a batch, so that bad lines cannot flood the history."""


class Hit(NamedTuple):
    line: str
    start: int
    patterns: list[str]


class Forbidden:
    def __init__(self, scenario: Scenario) -> None:
        settings = scenario.checks.settings("log")
        self.patterns: list[Regex] = list(settings.forbid) if settings else []

    def find(self, lines: list[str]) -> Iterator[Hit]:
        """Yields the hits. A slow pattern is dropped, and raises PatternTooSlow at the end."""
        too_slow = None
        for pattern in list(self.patterns):
            try:
                yield from _hits(pattern, lines)
            except PatternTooSlow as error:
                self.patterns.remove(pattern)
                too_slow = error
        if too_slow:
            raise too_slow


def _hits(pattern: Regex, lines: list[str]) -> Iterator[Hit]:
    count = 0
    for line in lines:
        if match := pattern.search(line):
            yield Hit(line, match.start(), ["".join(pattern)])
            if (count := count + 1) == _MOST_AT_ONCE:
                return


def excerpt(line: str, start: int) -> str:
    """Returns enough of a line to show a match that begins at `start`."""
    if len(line) <= _EXCERPT or start <= _LEAD_IN:
        return line[:_EXCERPT]
    return "..." + line[start - _LEAD_IN : start - _LEAD_IN + _EXCERPT]
