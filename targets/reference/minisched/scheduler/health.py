"""The machine's health check. The leader places no job on a machine that reports one."""

import threading
import time

from minisched.process import log

CHECK_EVERY = 13.0
# A real machine runs its site's script, which takes about this long.
CHECK_SECONDS = 0.25


class Health:
    def __init__(self) -> None:
        self.check: int | None = None  # the number of the one under way
        self._count = 0
        self._changed = threading.Condition()

    def run_check(self) -> None:
        self._count += 1
        self._set(self._count)
        log.info("running health check %d", self._count)
        time.sleep(CHECK_SECONDS)
        self._set(None)
        log.info("health check %d passed", self._count)

    def await_change(self, check: int | None, timeout: float) -> None:
        """Lets a link report a change at once, so that a drain is no longer than its check."""
        with self._changed:
            self._changed.wait_for(lambda: self.check != check, timeout)

    def _set(self, check: int | None) -> None:
        with self._changed:
            self.check = check
            self._changed.notify_all()
