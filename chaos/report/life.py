"""A job's life as each node saw it, laid out as bars on one axis."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from chaos.history.result import FaultResult
from chaos.report.outcome import ended_at
from chaos.report.story import describe_fault
from chaos.spec.steps import JobState

_STATES = frozenset(get_args(JobState))
_FAULT_ROWS = 3


class Bar(NamedTuple):
    left: float
    width: float
    """Both are percentages of the axis."""
    kind: str
    text: str
    at: float


class Life(NamedTuple):
    start: float
    end: float
    rows: list[tuple[str, list[Bar]]]


def life_of(
    trail: Sequence[tuple[float, str, str]], faults: list[FaultResult], until: float
) -> Life | None:
    # What we asked for is not a view of the job.
    views = [entry for entry in trail if entry[1] != "harness"]
    if not views:
        return None
    start, last = views[0][0], views[-1][0]
    # The last view needs some width, even if it came at the very end.
    end = max(until, last + max(last - start, 1) / 8)

    def bar(begin: float, finish: float, kind: str, text: str) -> Bar:
        left, right = (
            100 * (min(max(t, start), end) - start) / (end - start) for t in (begin, finish)
        )
        return Bar(round(left, 2), round(right - left, 2), kind, text, begin)

    def bars(who: str) -> Iterator[Bar]:
        own = [(at, what) for at, observer, what in views if observer == who]
        for (at, what), (finish, _) in zip(own, [*own[1:], (end, "")], strict=True):
            yield bar(at, finish, _kind(who, what), what)

    during = [f for f in faults if f.at <= end and ended_at(f, end) >= start]
    rows = [
        ("fault", [bar(f.at, ended_at(f, end), "fault", describe_fault(f))])
        for f in during[-_FAULT_ROWS:]
    ]
    observers = sorted({who for _, who, _ in views}, key=lambda who: (who == "ledger", who))
    return Life(start, end, rows + [(who, list(bars(who))) for who in observers])


def _kind(who: str, what: str) -> str:
    word = what.partition(" ")[0]
    if who == "ledger" and word == "start":
        return "running"
    return word if word in _STATES else "absent"
