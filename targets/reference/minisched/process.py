"""The life of a node's process: its log, its threads and its end."""

import contextlib
import logging
import os
import random
import signal
import sys
import threading
import time
from collections.abc import Callable

from minisched.errors import Unavailable

log = logging.getLogger("minisched")


def prepare() -> None:
    logging.Formatter.converter = time.gmtime
    logging.basicConfig(
        stream=sys.stdout,
        level=logging.INFO,
        format="%(asctime)s.%(msecs)03d %(levelname)s %(message)s",
        datefmt="%H:%M:%S",
    )
    # A full disk under the log must not fill the log with complaints about it.
    logging.raiseExceptions = False
    threading.excepthook = _die


def spawn(entry: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=entry, daemon=True)
    thread.start()
    return thread


def every(seconds: float, chore: Callable[[], None]) -> None:
    """Repeats a chore in a thread of its own, with some splay so that chores do not keep step."""

    def run_chore() -> None:
        while True:
            time.sleep(seconds * random.uniform(0.9, 1.1))
            # A standby has no chores, and one that failed is simply due again.
            with contextlib.suppress(Unavailable):
                chore()

    spawn(run_chore)


def run_until_signalled(stop: Callable[[], None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)
    try:
        while True:
            # Python runs handlers in this thread alone, even if another one got the signal.
            time.sleep(0.5)
    except KeyboardInterrupt:
        log.info("shutting down")
        stop()
        log.info("stopped after %.1f s of processor time", time.process_time())


def _die(failure: threading.ExceptHookArgs) -> None:
    """A node that has lost a thread would look alive and do half its work."""
    log.critical("a thread failed", exc_info=failure.exc_value)
    os._exit(1)
