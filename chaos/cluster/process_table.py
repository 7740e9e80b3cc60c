"""This module reads the machine's processes, once for everyone who asks at the same time."""

import os
import resource
import sys
import threading
from contextlib import suppress
from typing import NamedTuple

import psutil

RLIMIT_LOCKS = 10
"""Linux keeps this limit and does not enforce it. It outlasts setsid, `env -i` and any parent."""
_OUR_VARIABLES = b"SCHEDCHAOS_"


class Entry(NamedTuple):
    pid: int
    parent: int
    limit: int | None
    """This is the process's RLIMIT_LOCKS, if that can be read."""
    variables: list[bytes]
    """These are our own variables only, each as NAME=value."""


class ProcessTable:
    """A fault on forty nodes would take seconds if each of them scanned the machine for itself."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._begun = self._finished = 0
        self._entries: list[Entry] = []

    def read(self) -> list[Entry]:
        """Returns the living processes but our own, from a scan that began after this call did."""
        too_early = self._begun
        with self._lock:
            if self._finished <= too_early:
                self._begun += 1
                self._entries = _scan()
                self._finished = self._begun
            return self._entries


def _scan() -> list[Entry]:
    entries = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError, IndexError):
            if pid != os.getpid() and (parent := _living_parent(pid)) is not None:
                entries.append(_entry(pid, parent))
    return entries


def _entry(pid: int, parent: int) -> Entry:
    limit, variables = None, []
    # A process that we may not read can still be the child of a marked one.
    # On macOS, psutil 7.2 raises SystemError for some of those.
    with suppress(psutil.AccessDenied, PermissionError, SystemError):
        if sys.platform == "linux":
            limit = resource.prlimit(pid, RLIMIT_LOCKS)[0]
            variables = _read(pid, "environ").split(b"\0")
        else:
            variables = [
                os.fsencode("=".join(pair)) for pair in psutil.Process(pid).environ().items()
            ]
    return Entry(pid, parent, limit, [v for v in variables if v.startswith(_OUR_VARIABLES)])


def _living_parent(pid: int) -> int | None:
    if not psutil.LINUX:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.ppid()
    fields = _read(pid, "stat").rpartition(b") ")[2].split(maxsplit=2)
    return None if fields[0] == b"Z" else int(fields[1])


def _read(pid: int, name: str) -> bytes:
    """psutil takes several times as long as this."""
    with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return file.readall()
