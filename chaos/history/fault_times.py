"""This module records when faults were felt, and by which nodes."""

from bisect import bisect_right


class FaultTimes:
    def __init__(self) -> None:
        self._since: list[float] = [0.0]
        self._spans: list[tuple[frozenset[str], bool]] = [(frozenset(), True)]
        """From each of those times on, these nodes were hit, and calm held or did not."""

    @property
    def is_felt(self) -> bool:
        hit, calm = self._spans[-1]
        return bool(hit) or not calm

    def note(self, now: float, hit: frozenset[str], *, calm: bool) -> None:
        if (hit, calm) != self._spans[-1]:
            self._since.append(now)
            self._spans.append((hit, calm))

    def reached(self, nodes: frozenset[str], start: float, end: float) -> bool:
        """Tells whether a fault hit one of the nodes in this time, or was not tolerated."""
        first, last = max(bisect_right(self._since, start) - 1, 0), bisect_right(self._since, end)
        return any(not (calm and hit.isdisjoint(nodes)) for hit, calm in self._spans[first:last])

    def hit_since(self, start: float) -> frozenset[str]:
        first = max(bisect_right(self._since, start) - 1, 0)
        return frozenset[str]().union(*(hit for hit, _ in self._spans[first:]))
