"""This module computes what a series of runs says about how often something happens."""

import math

_Z = 1.959964


def wilson(hits: int, runs: int) -> tuple[float, float]:
    """Returns the 95% Wilson score interval."""
    if not runs:
        return 0.0, 1.0
    centre, scale = hits + _Z**2 / 2, runs + _Z**2
    reach = _Z * math.sqrt(hits * (runs - hits) / runs + _Z**2 / 4)
    return max(0.0, (centre - reach) / scale), min(1.0, (centre + reach) / scale)


def hit_rate(hits: int, runs: int) -> str:
    low, high = wilson(hits, runs)
    return f"{hits}/{runs}, {hits / (runs or 1):.0%}, {low * 100:.0f}-{high:.0%}"


def could_be_missed(clean_runs: int) -> float:
    """Returns the highest hit rate at which one in twenty such series would be clean."""
    return float(1 - 0.05 ** (1 / clean_runs))


def runs_to_hit(rate: float) -> int:
    """At this hit rate, so many runs have a hit 19 times in 20."""
    return math.ceil(math.log(0.05) / math.log(1 - rate))


def hit_rate_comment(hits: int, runs: int, runtime: str, speed: int) -> str:
    how = runtime if speed == 1 else f"{runtime}, at speeds up to {speed}"
    return f"Hit rate and 95% interval ({how}): {hit_rate(hits, runs)}."
