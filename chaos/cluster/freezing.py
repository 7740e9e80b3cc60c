"""Freezing, thawing and killing all the processes that have a mark."""

import os
import re
import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from chaos.cluster.marks import Mark

_PENDING = re.compile(rb"^ShdPnd:\s*(\w+)", re.MULTILINE)


def freeze(mark: Mark) -> None:
    moving = _stop_all(mark)
    deadline = time.monotonic() + 2
    while moving := [each for each in moving if _is_alive(each) and not is_frozen(each.pid)]:
        if time.monotonic() > deadline:
            return
        for process in moving:
            _stop_by_another_thread(process.pid)
        time.sleep(0.002)
    # One of them may have finished a fork on its way to the stop.
    _stop_all(mark)


def thaw(mark: Mark) -> None:
    _send(mark.processes(), signal.SIGCONT)


def kill(mark: Mark) -> int:
    """Stops them first, so that none is orphaned before it is found, or sees another die."""
    victims: set[psutil.Process] = set()
    while fresh := set(_stop_all(mark)) - victims:
        _send(fresh, signal.SIGKILL)
        victims |= fresh
    deadline = time.monotonic() + 5
    while any(map(_is_alive, victims)) and time.monotonic() < deadline:
        time.sleep(0.005)
    return len(victims)


def is_frozen(pid: int) -> bool:
    """A thread in vfork or disk I/O does not show as stopped, but will run no code of its own."""
    with suppress(psutil.Error, OSError):
        if not psutil.LINUX:
            return psutil.Process(pid).status() == psutil.STATUS_STOPPED
        states = list(_thread_states(pid).values())
        if states == ["D"]:
            return _stop_is_pending(pid)
        return "T" in states and set(states) <= {"T", "D", "Z"}
    return False


def _stop_all(mark: Mark) -> list[psutil.Process]:
    """Looks again until no new process turns up, since one may fork meanwhile."""
    hit: list[psutil.Process] = []
    while fresh := [process for process in mark.processes() if process not in hit]:
        _send(fresh, signal.SIGSTOP)
        hit += fresh
    return hit


def _stop_by_another_thread(pid: int) -> None:
    """Linux leaves a stop to the main thread. While that is in vfork, the others run on."""
    with suppress(OSError):
        states = _thread_states(pid)
        if states.pop(pid, "") == "D" and states and _stop_is_pending(pid):
            # A second stop is ignored while the first is pending, so take that one back.
            os.kill(pid, signal.SIGCONT)
            try:
                os.kill(min(states, key=lambda thread: states[thread] == "D"), signal.SIGSTOP)
            finally:
                os.kill(pid, signal.SIGSTOP)


def _thread_states(pid: int) -> dict[int, str]:
    states = {}
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):
            states[int(thread.name)] = (thread / "stat").read_bytes().rpartition(b") ")[2][:1]
    return {thread: state.decode() for thread, state in states.items()}


def _stop_is_pending(pid: int) -> bool:
    pending = _PENDING.search(Path(f"/proc/{pid}/status").read_bytes())
    return bool(pending and int(pending[1], 16) & 1 << (signal.SIGSTOP - 1))


def _send(processes: Iterable[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
