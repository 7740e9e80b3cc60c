"""The gauge notices when the machine starves the nodes, from Linux's count of runnable tasks."""

import os
from collections import deque
from contextlib import suppress
from pathlib import Path
from statistics import fmean

LOADAVG = Path("/proc/loadavg")
_TOO_MANY = 12
"""With so many runnable tasks for each core, each runs at a twelfth of its speed."""
_FEWEST = 3
"""A fast clock makes each wait for a core longer, but a cluster at work has nearly this many."""
_WINDOW, _EVERY = 20, 10


class LoadGauge:
    def __init__(self) -> None:
        self._counts: deque[int] = deque([0] * _WINDOW, maxlen=_WINDOW)
        self._samples = 0

    def sample(self, speed: int) -> float:
        """Call this ten times a second. It returns the load once a second of overload, else 0."""
        with suppress(OSError, ValueError, IndexError):
            self._counts.append(int(LOADAVG.read_bytes().split()[3].split(b"/")[0]))
        self._samples += 1
        load = fmean(self._counts) / (os.cpu_count() or 1)
        limit = max(_TOO_MANY / speed, _FEWEST)
        return round(load, 1) if load > limit and self._samples % _EVERY == 0 else 0
