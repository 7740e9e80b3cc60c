"""Tasks that are lost fault after fault, with no quiet point between, for the check `leak`."""

_RISES = 3
"""Fewer may be a pool that fills under load."""
_REMEMBERED = 20


class Staircase:
    """For each group of one process, the least counts between faults that it never fell below."""

    def __init__(self, life: int) -> None:
        self.life = life
        self._floors: dict[str, list[int]] = {}
        self._least: dict[str, int] | None = None
        """Over the dumps since the last fault began."""
        self._has_past = False
        self._at_rest: dict[str, int] | None = None
        """The least counts at any quiet point. To climb back to them after a dip is no leak."""

    def rest(self, counts: dict[str, int]) -> None:
        self._at_rest = _least(self._at_rest, counts)

    def add(self, counts: dict[str, int]) -> None:
        self._least = _least(self._least, counts)

    def end_interval(self) -> None:
        if self._least is not None:
            groups = self._floors | self._least
            self._floors = {
                group: self._below(group, self._least.get(group, 0)) for group in groups
            }
            self._least, self._has_past = None, True

    def steps(self, group: str, count: int) -> list[int]:
        """The floors up to the count at a quiet point, if there are enough to be a leak."""
        floors = self._below(group, count)
        if self._at_rest is not None:
            base = self._at_rest.get(group, 0)
            floors = [base, *(floor for floor in floors if floor > base)]
        return floors if len(floors) > _RISES else []

    def forget(self, group: str) -> None:
        self._floors[group] = []

    def _below(self, group: str, count: int) -> list[int]:
        past = self._floors.get(group, [0] if self._has_past else [])
        return [*(floor for floor in past[-_REMEMBERED:] if floor < count), count]


def _least(earlier: dict[str, int] | None, counts: dict[str, int]) -> dict[str, int]:
    if earlier is None:
        return counts
    return {group: min(count, counts.get(group, 0)) for group, count in earlier.items()}
