"""Searching log lines for what `forbid` names."""

from collections.abc import Iterator
from typing import NamedTuple

from chaos.spec.patterns import PatternTooSlow, Regex
from chaos.spec.scenario import Scenario

_EXCERPT = 2000
_LEAD_IN = 200
_MOST_AT_ONCE = 100
"""Of one pattern in one batch, so that a flood of bad lines is not a flood of events too."""


class Hit(NamedTuple):
    line: str
    start: int
    patterns: list[str]


class Forbidden:
    def __init__(self, scenario: Scenario) -> None:
        settings = scenario.checks.settings("log")
        self.patterns: list[Regex] = list(settings.forbid) if settings else []

    def find(self, lines: list[str]) -> Iterator[Hit]:
        """Raises PatternTooSlow after the other patterns' hits, and does not try that one again."""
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
    """Enough of a line to show a match that begins at `start`."""
    if len(line) <= _EXCERPT or start <= _LEAD_IN:
        return line[:_EXCERPT]
    return "..." + line[start - _LEAD_IN : start - _LEAD_IN + _EXCERPT]
