"""Since when each count of a process's tasks has stood."""

_Step = tuple[float, int]
_MOST_STEPS = 50


class Rises:
    """Keeps the rises of each group that were never taken back, for one life of a process."""

    def __init__(self, life: int) -> None:
        self.life = life
        self._steps: dict[str, list[_Step]] = {}

    def add(self, at: float, counts: dict[str, int]) -> None:
        self._steps = {
            group: _climbed(self._steps.get(group, []), at, count)
            for group, count in counts.items()
        }

    def above(self, group: str, count: int) -> list[_Step]:
        """Returns the time of each rise above the count, and the count that has stood since."""
        return [step for step in self._steps.get(group, []) if step[1] > count]


def _climbed(steps: list[_Step], at: float, count: int) -> list[_Step]:
    lower = [step for step in steps if step[1] < count]
    since = steps[len(lower)][0] if len(lower) < len(steps) else at
    return [*lower[:_MOST_STEPS], (since, count)]
