"""The work gets a thread of its own, so that no signal lands in the middle of a clean-up."""

import gc
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from types import FrameType
from typing import TypeVar

from chaos.run.run import Run

_T = TypeVar("_T")
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_LOOK_EVERY = 0.1


class Interruption:
    number = 0
    """This is the first signal that came, if any."""

    @property
    def name(self) -> str:
        return signal.Signals(self.number).name


@contextmanager
def catching_signals() -> Iterator[Interruption]:
    caught = Interruption()

    def note(number: int, frame: FrameType | None) -> None:
        caught.number = caught.number or number

    # A signal that is ignored, as under nohup, stays so.
    ours = [each for each in _SIGNALS if signal.getsignal(each) is not signal.SIG_IGN]
    in_main = threading.current_thread() is threading.main_thread()
    before = {each: signal.signal(each, note) for each in ours if in_main}
    try:
        yield caught
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def supervise(
    run: Run, work: Callable[[], _T], caught: Interruption, show: Callable[[], None] = lambda: None
) -> _T:
    """Calls `show` often until the work is done. After a signal it stops the run, and waits."""
    outcome: Future[_T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=attempt, name="run")
    thread.start()
    try:
        while thread.is_alive():
            thread.join(_LOOK_EVERY)
            if caught.number:
                run.recorder.abort(f"the run was interrupted by {caught.name}")
            show()
    finally:
        if thread.is_alive():
            run.recorder.abort("the run was interrupted")
            thread.join()
    return outcome.result()


def keep_time_well() -> None:
    """Tunes a process of our own, so that a thread with a large answer yields to a due fault."""
    sys.setswitchinterval(0.001)
    gc.freeze()
    gc.set_threshold(3000, 10, 100)
