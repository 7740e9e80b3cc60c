"""The curve shows how many new moments a hunt had seen by each time, in percent of a chart."""

import itertools
import math
from typing import NamedTuple

from chaos.spec.units import show_seconds
from chaos.store.hunt import HuntRecord

_MOST_STEPS = 5
_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600)


class Curve(NamedTuple):
    path: str
    """The SVG path ends where the search did, since a flat line says that nothing was new."""
    searched: float
    times: list[tuple[float, str]]
    counts: list[tuple[float, int]]
    """The counts on the axis are placed from the top."""
    causes: list[tuple[float, int]]
    """These are the causes that this hunt found, by their numbers."""


def curve_of(record: HuntRecord) -> Curve:
    until = max([record.searched_until, *record.discoveries])
    seconds = max(record.seconds, until, *(cause.found_at for cause in record.causes), 1)
    count_step = _round_step(len(record.discoveries))
    top = max(math.ceil(len(record.discoveries) / count_step), 1) * count_step
    time_steps = (step for step in _TIME_STEPS if step * _MOST_STEPS >= seconds)
    time_step = next(time_steps, 3600 * _round_step(seconds / 3600))

    def x(at: float) -> float:
        return round(100 * at / seconds, 1)

    def y(count: int) -> float:
        return round(100 - 100 * count / top, 1)

    totals = {x(at): count for count, at in enumerate(sorted(record.discoveries), 1)}
    steps = "".join(f"H{place}V{y(count)}" for place, count in totals.items())
    return Curve(
        f"M0 100{steps}H{x(until)}",
        x(until),
        [(x(at), show_seconds(at)) for at in range(0, int(seconds) + 1, time_step)],
        [(y(count), count) for count in range(0, top + 1, count_step)],
        [(x(each.found_at), n) for n, each in enumerate(record.causes, 1) if each.found_at],
    )


def _round_step(whole: float) -> int:
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    return int(next(step for step in steps if step * _MOST_STEPS >= whole))
