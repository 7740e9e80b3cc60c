"""The processes of a run or a node are found by marks that their children inherit."""

import hashlib
import os
import resource
import sys
from contextlib import suppress

import psutil

from chaos.cluster.process_table import RLIMIT_LOCKS, Entry, ProcessTable

RUN_VARIABLE = "SCHEDCHAOS_RUN"
NODE_VARIABLE = "SCHEDCHAOS_NODE"
_NODE_BITS = 14
_TABLE = ProcessTable()


class Mark:
    """A mark is in a process's environment and, on Linux, in one of its resource limits.

    macOS hides the environment of its own programs, so off Linux a mark also remembers the
    node's session and the processes that it last found.
    """

    def __init__(self, run: str, node: str = "", number: int = 0) -> None:
        """Without a node, the mark matches all the nodes of the run."""
        self.environment = {RUN_VARIABLE: run, NODE_VARIABLE: f"{run}/{node}"}
        name = NODE_VARIABLE if node else RUN_VARIABLE
        self._variable = os.fsencode(f"{name}={self.environment[name]}")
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
                _, hard = resource.prlimit(pid, RLIMIT_LOCKS)
                resource.prlimit(pid, RLIMIT_LOCKS, (self._limit, hard))

    def processes(self) -> list[psutil.Process]:
        """Returns the living processes with this mark, and their descendants."""
        found: list[int] = []
        unmarked: dict[int, list[int]] = {}
        remembered = self._remembered()
        for entry in _TABLE.read():
            marked = entry.pid in remembered or self._is_on(entry)
            (found if marked else unmarked.setdefault(entry.parent, [])).append(entry.pid)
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

    def _is_on(self, entry: Entry) -> bool:
        has_limit = entry.limit is not None and entry.limit in self._limits
        return has_limit or self._variable in entry.variables
