"""This module freezes, thaws and kills all the processes that have a mark."""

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
        time.sleep(0.002)
    # One of them may have finished a fork on its way to the stop.
    _stop_all(mark)


def thaw(mark: Mark) -> None:
    _send(mark.processes(), signal.SIGCONT)


def kill(mark: Mark) -> int:
    """Stops all first, so that none is orphaned before it is found, or sees another die."""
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
        states = _thread_states(pid)
        if states == [b"D"]:
            return _stop_is_pending(pid)
        return b"T" in states and set(states) <= {b"T", b"D", b"Z"}
    return False


def _stop_all(mark: Mark) -> list[psutil.Process]:
    """Looks again until no new process turns up, since one may fork meanwhile."""
    hit: list[psutil.Process] = []
    while fresh := [process for process in mark.processes() if process not in hit]:
        _send(fresh, signal.SIGSTOP)
        hit += fresh
    return hit


def _thread_states(pid: int) -> list[bytes]:
    states = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):
            states.append((thread / "stat").read_bytes().rpartition(b") ")[2][:1])
    return states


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
