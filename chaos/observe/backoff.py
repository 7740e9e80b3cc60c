"""Waiting as a rate limit asks, on a budget apart from the call's timeout."""

import random
import threading
import time
from datetime import UTC
from email.utils import parsedate_to_datetime

BUDGET = 60.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0


class Backoff:
    """For one read or operation, with all its pages or all its adapter's requests."""

    def __init__(self, closed: threading.Event) -> None:
        self._closed, self._pause = closed, _FIRST_PAUSE
        self.spent = 0.0
        """A wait counts from its start, so that no deadline passes during it."""

    def wait(self, retry_after: str | None, wasted: float) -> bool:
        """Whether to try again. `wasted` is how long the rejected request took."""
        # Callers that were turned away together must not come back together.
        if (asked := _seconds(retry_after or "")) > 0:
            pause = asked + random.uniform(0, _FIRST_PAUSE)
        else:
            pause = self._pause * random.uniform(0.5, 1)
            self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        if self.spent + max(asked, 0) > BUDGET:
            return False
        self.spent += wasted + pause
        return not self._closed.wait(pause)


def _seconds(retry_after: str) -> float:
    try:
        return float(retry_after) if retry_after.strip()[:1].isdigit() else _until(retry_after)
    except (ValueError, OverflowError):
        return 0


def _until(date: str) -> float:
    moment = parsedate_to_datetime(date)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
