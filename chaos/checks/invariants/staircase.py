"""For `leak`, this module finds tasks that are lost fault after fault with no rest between."""

_RISES = 3
"""Fewer rises may be a pool that fills under load."""
_REMEMBERED = 20


class Staircase:
    """A staircase keeps each group's floors, which are lows between faults that still stand."""

    def __init__(self, life: int) -> None:
        self.life = life
        self._floors: dict[str, list[int]] = {}
        self._least: dict[str, int] | None = None
        """These are the least counts since the last fault began."""
        self._has_past = False
        self._at_rest: dict[str, int] | None = None
        """These are the least counts at any quiet point. A climb back to them is no leak."""

    def rest(self, counts: dict[str, int]) -> None:
        self._at_rest = least_counts(self._at_rest, counts)

    def add(self, counts: dict[str, int]) -> None:
        self._least = least_counts(self._least, counts)

    def end_interval(self) -> None:
        if self._least is not None:
            groups = self._floors | self._least
            self._floors = {
                group: self._below(group, self._least.get(group, 0)) for group in groups
            }
            self._least, self._has_past = None, True

    def steps(self, group: str, count: int) -> list[int]:
        """Returns the floors up to a quiet point's count, if there are enough to be a leak."""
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


def least_counts(earlier: dict[str, int] | None, counts: dict[str, int]) -> dict[str, int]:
    if earlier is None:
        return counts
    return {key: min(count, counts[key]) for key, count in earlier.items() if key in counts}
