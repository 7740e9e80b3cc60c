"""Finding the processes of a run or a node, by marks that their children inherit."""

import hashlib
import os
import resource
import sys
from contextlib import suppress

import psutil

RUN_VARIABLE = "SCHEDCHAOS_RUN"
NODE_VARIABLE = "SCHEDCHAOS_NODE"
_RLIMIT_LOCKS = 10
"""Linux keeps this limit and does not enforce it. It outlasts setsid, `env -i` and any parent."""
_NODE_BITS = 14


class Mark:
    """Is in a process's environment and, on Linux, in one of its resource limits.

    macOS hides the environment of its own programs, so off Linux a mark also remembers the
    node's session and the processes that it last found.
    """

    def __init__(self, run: str, node: str = "", number: int = 0) -> None:
        """Without a node, it matches all the nodes of the run."""
        self._variable = NODE_VARIABLE if node else RUN_VARIABLE
        self.environment = {RUN_VARIABLE: run, NODE_VARIABLE: f"{run}/{node}"}
        first = (1 << 48 | int(hashlib.sha256(run.encode()).hexdigest()[:12], 16)) << _NODE_BITS
        self._limit = first + number
        self._limits = range(self._limit, self._limit + (1 if node else 1 << _NODE_BITS))
        self._sessions: set[int] = set()
        self._last_found: set[psutil.Process] = set()

    def claim_session(self, leader: int) -> None:
        """Look for processes once the leader has ended, or its number could pass to a stranger."""
        if sys.platform != "linux":
            self._sessions.add(leader)

    def stamp(self, pid: int = 0) -> None:
        """Sets the limit of a process, by default of this one."""
        if sys.platform == "linux":
            with suppress(OSError, ValueError):  # It has ended, or its hard limit is lower.
                _, hard = resource.prlimit(pid, _RLIMIT_LOCKS)
                resource.prlimit(pid, _RLIMIT_LOCKS, (self._limit, hard))

    def processes(self) -> list[psutil.Process]:
        """The living processes with this mark, and their descendants."""
        found: list[int] = []
        unmarked: dict[int, list[int]] = {}
        remembered = self._remembered()
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError, IndexError):
                if pid != os.getpid() and (parent := _living_parent(pid)) is not None:
                    marked = pid in remembered or self._is_on(pid)
                    (found if marked else unmarked.setdefault(parent, [])).append(pid)
        processes = []
        for pid in found:
            found += unmarked.pop(pid, [])
            with suppress(psutil.Error):
                processes.append(psutil.Process(pid))
        if sys.platform != "linux":
            self._last_found = set(processes)
        return processes

    def _remembered(self) -> set[int]:
        pids = {process.pid for process in self._last_found if process.is_running()}
        claimed, in_use = self._sessions.copy(), set()
        if not claimed:
            return pids
        for pid in psutil.pids():
            with suppress(OSError):
                if pid and (session := os.getsid(pid)) in claimed:
                    pids.add(pid)
                    in_use.add(session)
        # The number of an empty session is free for anyone's next process.
        self._sessions -= claimed - in_use
        return pids

    def _is_on(self, pid: int) -> bool:
        value = self.environment[self._variable]
        # A process that we may not read can still be the child of a marked one.
        # On macOS, psutil 7.2 raises SystemError for some of those.
        with suppress(psutil.AccessDenied, PermissionError, SystemError):
            if sys.platform != "linux":
                return psutil.Process(pid).environ().get(self._variable) == value
            if resource.prlimit(pid, _RLIMIT_LOCKS)[0] in self._limits:
                return True
            return f"{self._variable}={value}".encode() in _read(pid, "environ").split(b"\0")
        return False


def _living_parent(pid: int) -> int | None:
    if not psutil.LINUX:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.ppid()
    fields = _read(pid, "stat").rpartition(b") ")[2].split(maxsplit=2)
    return None if fields[0] == b"Z" else int(fields[1])


def _read(pid: int, name: str) -> bytes:
    """Every fault scans all processes, and psutil takes several times as long as this."""
    with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return file.readall()
