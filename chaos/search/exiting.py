"""This module ends a process of ours in which an adapter may have left a thread."""

import atexit
import os
import sys
import threading
from contextlib import suppress
from typing import NoReturn

_THREADS_SECONDS = 2.0


def exit_despite_threads(status: int) -> NoReturn:
    """Exits even where sys.exit would wait for ever for a thread."""
    joined = threading.Event()
    # Python joins the threads, and then calls the handler that was registered last.
    atexit.register(joined.set)

    def give_up_on_threads() -> None:
        if not joined.wait(_THREADS_SECONDS):
            os._exit(status)

    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError, ValueError):
            stream.flush()
    with suppress(RuntimeError):  # With no thread to be had, the status still counts.
        threading.Thread(target=give_up_on_threads, daemon=True).start()
    sys.exit(status)
