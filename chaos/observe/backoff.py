"""This module waits as a rate limit asks, on a budget apart from the call's timeout."""

import random
import threading
from datetime import UTC
from email.utils import parsedate_to_datetime

from chaos.clock import Clock

BUDGET = 60.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0


class Backoff:
    """Paces one read or operation, with all its pages or all its adapter's requests."""

    def __init__(self, closed: threading.Event, clock: Clock) -> None:
        self._closed, self._clock, self._pause = closed, clock, _FIRST_PAUSE
        self.spent = 0.0
        """A wait counts from its start, so that no deadline passes during it."""

    def wait(self, retry_after: str | None, wasted: float) -> bool:
        """Waits, and returns whether to try again. `wasted` is the rejected request's duration."""
        # Callers that were turned away together must not come back together.
        if (asked := _seconds(retry_after or "", self._clock) / self._clock.speed) > 0:
            pause = asked + random.uniform(0, _FIRST_PAUSE)
        else:
            pause = self._pause * random.uniform(0.5, 1)
            self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        if self.spent + max(asked, 0) > BUDGET:
            return False
        self.spent += wasted + pause
        return not self._closed.wait(pause)


def _seconds(retry_after: str, clock: Clock) -> float:
    try:
        is_a_span = retry_after.strip()[:1].isdigit()
        return float(retry_after) if is_a_span else _moment(retry_after) - clock.time_of_day()
    except (ValueError, OverflowError):
        return 0


def _moment(date: str) -> float:
    moment = parsedate_to_datetime(date)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
