"""Thread dumps, metrics and the use of resources, as text."""

import sys
import threading
import time
import traceback
from collections.abc import Mapping

from minisched.process import log

USAGE_EVERY = 20.0


def log_usage() -> None:
    log.info("using %d threads and %.2f s of cpu", threading.active_count(), time.process_time())


def stacks() -> str:
    """Every thread in faulthandler's layout. faulthandler itself may crash on a running thread."""
    lines = []
    for ident, top in sys._current_frames().items():
        title = "Current thread" if ident == threading.get_ident() else "Thread"
        lines.append(f"{title} 0x{ident:016x} (most recent call first):")
        for frame, line in traceback.walk_stack(top):
            code = frame.f_code
            lines.append(f'  File "{code.co_filename}", line {line or 0} in {code.co_name}')
        lines.append("")
    return "\n".join(lines)


def metrics(gauges: Mapping[str, int]) -> str:
    return "".join(
        f"# TYPE minisched_{name} gauge\nminisched_{name} {value}\n"
        for name, value in {"threads": threading.active_count(), **gauges}.items()
    )
