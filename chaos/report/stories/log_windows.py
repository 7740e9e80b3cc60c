"""This module gathers the nodes' lines around some moments, in one pass and in bounded room."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

import msgspec

from chaos.report.stories.usual_lines import HealthyTime, UsualLines
from chaos.spec.text import one_line
from chaos.store.logs import LogLine, read_log
from chaos.store.stored import StoredRun

_LINES, _LONGEST_LINE = 2400, 400
_BYTES_EACH, _BYTES_IN_ALL = 500_000, 10_000_000
_RARE = 2
"""So many lines of each kind are kept, however far they are from the moment."""


class Line(NamedTuple):
    at: float
    node: str
    text: str
    kind: str | None
    is_unusual: bool
    names_the_job: bool


class _Kept(NamedTuple):
    worth: tuple[bool, float]
    number: int
    line: LogLine
    kind: str | None
    names_the_job: bool


class LogWindow:
    def __init__(self, start: float, moment: float, end: float, job: Iterable[str] = ()) -> None:
        """`job` has the names by which a line may mention it."""
        self.start, self.moment, self.end = start, moment, end
        self.lines: list[Line] = []
        self.left_out = 0
        names = "|".join(map(_mention, job))
        self._mention = re.compile(rf"(?:{names})(?!\w|[.:-]\d)") if names else None
        self._kept: dict[str, list[_Kept]] = defaultdict(list)
        self._kinds: Counter[tuple[str, str | None]] = Counter()
        self._seen = 0

    def see(self, line: LogLine, kind: str | None, room: int) -> None:
        """A chatty node crowds out only its own lines, and the common ones first."""
        self._seen += 1
        self._kinds[line.node, kind] += 1
        mentions = bool(self._mention and self._mention.search(line.text[:2000]))
        worth = (mentions or self._kinds[line.node, kind] <= _RARE, -abs(line.t - self.moment))
        kept = self._kept[line.node]
        if len(kept) < room or worth > kept[0].worth:
            short = line._replace(text=line.text[: 4 * _LONGEST_LINE])
            add = heapq.heappush if len(kept) < room else heapq.heapreplace
            add(kept, _Kept(worth, self._seen, short, kind, mentions))

    def close(self, usual: dict[str, UsualLines], room: int) -> None:
        """`usual` is by node, and `room` is in bytes of a page."""
        by_node = [sorted(kept, reverse=True) for kept in self._kept.values()]
        chosen = []
        for _, number, line, kind, mentions in filter(None, chain(*zip_longest(*by_node))):
            text = one_line(line.text, _LONGEST_LINE)
            if (room := room - len(msgspec.json.encode(text)) - 5 * text.count("<") - 24) < 0:
                break
            is_unusual = not usual[line.node].is_usual(kind)
            chosen.append(
                (line.t, number, Line(line.t, line.node, text, kind, is_unusual, mentions))
            )
        self.lines = [line for *_, line in sorted(chosen)]
        self.left_out = self._seen - len(chosen)
        self._kept.clear()


def _mention(name: str) -> str:
    """A bare number may count anything."""
    before = r"(?i:job|id|#)[\W_]{0,4}" if name.isdecimal() else r"(?<![\w.])"
    return before + re.escape(name)


def fill(windows: list[LogWindow], run: StoredRun, healthy: HealthyTime) -> None:
    target = run.scenario.target
    groups = {target.group_of(node): UsualLines() for node in target.nodes}
    usual = {node: groups[target.group_of(node)] for node in target.nodes}
    room = max(_LINES // len(usual), 20)
    for node, known in usual.items():
        for line, open_ones in _with_windows(read_log(run.path / "logs", node), windows):
            if healthy.includes(line.t):
                known.learn(line.text)
            kind = known.kind_of(line.text) if open_ones else None
            for window in open_ones:
                window.see(line, kind, room)
    for window in windows:
        window.close(usual, min(_BYTES_EACH, _BYTES_IN_ALL // len(windows)))


def _with_windows(
    lines: Iterable[LogLine], windows: list[LogWindow]
) -> Iterator[tuple[LogLine, list[LogWindow]]]:
    open_ones: list[LogWindow] = []
    until = float("-inf")
    for line in lines:
        if line.t >= until:
            open_ones = [each for each in windows if each.start <= line.t <= each.end]
            edges = [each.end for each in open_ones] + [
                x.start for x in windows if x.start > line.t
            ]
            until = min(edges, default=float("inf"))
        yield line, open_ones
