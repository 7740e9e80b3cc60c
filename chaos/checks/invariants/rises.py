"""This module records since when each count of a process's tasks has stood."""

from chaos.history.nodes import NEVER

_Step = tuple[float, int]
_MOST_STEPS = 50


class Rises:
    """This keeps the rises of each group that were never taken back, for one life of a process."""

    def __init__(self, life: int) -> None:
        self.life = life
        self._steps: dict[str, list[_Step]] = {}
        self._appeared_at: dict[str, float] = {}

    def add(self, at: float, counts: dict[str, int]) -> None:
        appeared_at = at if self._appeared_at else NEVER
        self._appeared_at = dict.fromkeys(counts, appeared_at) | self._appeared_at
        self._steps = {
            group: _climbed(self._steps.get(group, []), at, count)
            for group, count in counts.items()
        }

    @property
    def newest_group_at(self) -> float:
        """Returns when the newest present group appeared, if that was after the first dump."""
        return max((self._appeared_at[group] for group in self._steps), default=NEVER)

    def above(self, group: str, count: int) -> list[_Step]:
        """Returns the time of each rise above the count, and the count that has stood since."""
        return [step for step in self._steps.get(group, []) if step[1] > count]


def _climbed(steps: list[_Step], at: float, count: int) -> list[_Step]:
    lower = [step for step in steps if step[1] < count]
    since = steps[len(lower)][0] if len(lower) < len(steps) else at
    return [*lower[:_MOST_STEPS], (since, count)]
