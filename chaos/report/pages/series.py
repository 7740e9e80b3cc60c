"""These classes hold a history of any length in a fixed amount of room."""

from collections.abc import Sequence

Point = tuple[float, float | None]
Span = tuple[float, float, str]
MERGED = "several, too close to tell apart"
FINEST = 0.125
_CLOSER = 128


class Series:
    """A series is a value over time, with None where it is unknown. Thinning keeps the peaks."""

    def __init__(self, room: int, close_ups: Sequence[tuple[float, float]] = ()) -> None:
        """`close_ups` are stretches of time that are thinned far less."""
        self.points: list[Point] = []
        self.resolution = FINEST
        self._close_ups = close_ups
        # However wide the slots get, each edge of a close-up starts a new one.
        self._room = max(room, 4 * len(close_ups) + 8)

    def add(self, t: float, value: float | None) -> None:
        self._place(round(t, 2), value)
        while len(self.points) > self._room:
            self.resolution *= 2
            points, self.points = self.points, []
            for point in points:
                self._place(*point)

    def _place(self, t: float, value: float | None) -> None:
        """Each slot of time keeps its peak, and then the value that it ended on."""
        points = self.points
        if value == (points[-1][1] if points else None):
            return
        if len(points) > 1 and self._slot(points[-2][0]) == self._slot(t):
            last = points.pop()
            points[-1] = (points[-1][0], max(points[-1][1], last[1], key=_height))
            if value == points[-1][1]:
                return
        points.append((t, value))

    def _slot(self, t: float) -> tuple[bool, float]:
        close = any(start <= t <= end for start, end in self._close_ups)
        return close, t // (max(self.resolution / _CLOSER, FINEST) if close else self.resolution)


def _height(value: float | None) -> float:
    return float("-inf") if value is None else value


class Spans:
    """Spans are labelled stretches of time, added in order. Close ones merge to save room."""

    def __init__(self, room: int) -> None:
        self.spans: list[Span] = []
        self._room = room
        self._open: tuple[float, str] | None = None

    def begin(self, t: float, label: str) -> None:
        """Begins a span, unless one is open."""
        self._open = self._open or (t, label)

    def end(self, t: float) -> None:
        if self._open:
            (start, label), self._open = self._open, None
            self.add(start, t, label)

    def add(self, start: float, end: float, label: str) -> None:
        self.spans.append((round(start, 2), round(max(start, end), 2), label))
        if len(self.spans) > self._room:
            self._merge_closest()

    def _merge_closest(self) -> None:
        """Joins the quarter of neighbours that make the shortest spans."""
        spans = self.spans
        by_length = sorted(range(1, len(spans)), key=lambda n: spans[n][1] - spans[n - 1][0])
        joined = set(by_length[: len(spans) // 4 + 1])
        self.spans = []
        for number, (start, end, label) in enumerate(spans):
            if number in joined:
                start, earlier_end, _ = self.spans.pop()
                end, label = max(end, earlier_end), MERGED
            self.spans.append((start, end, label))
