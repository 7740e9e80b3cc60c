"""This module sets the nodes' time on either runtime, with the library in compose/clock."""

import json
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Literal, NamedTuple, Protocol

from chaos.clock import REAL, Clock
from chaos.cluster.base import ClusterError, Process, SpeedRefused

LIBRARY = "libschedchaos-time.so"
WRAPPERS = {
    *("sh", "bash", "dash", "ash", "busybox", "env", "sleep", "timeout"),
    *("setpriv", "su", "runuser", "gosu", "su-exec"),
    *("tini", "tini-static", "dumb-init", "docker-init", "catatonit", "podman-init"),
}
"""These programs start a daemon or wait, and their own idea of the time does not matter."""
GO_KEEPS_TRUE_TIME = "is written in Go, whose timers go straight to the kernel"
_NO_LIBRARY = "is a static binary, or was started without LD_PRELOAD"
_START_UP = 10.0
"""A process that began within so many seconds of its node counts as one of its daemons."""


class Site(Protocol):
    """A site is where the clocks of one runtime are."""

    def folder(self, name: str) -> str:
        """Returns the folder with this node's or service's settings, as `control` sees it."""

    def control(self, arguments: list[str], beside: str | None = None) -> str:
        """Runs control.py, where it sees the processes of `beside` if that is given."""

    def processes(self, name: str) -> list[Process]: ...


class _Reached(NamedTuple):
    process: Process
    program: str
    how: Literal["library", "go", "nothing"]
    error: str

    def __str__(self) -> str:
        reason = GO_KEEPS_TRUE_TIME if self.how == "go" else _NO_LIBRARY
        return f"{self.program} {f'cannot be reached: {self.error}' if self.error else reason}"


def refuse_speed(clock: Clock, reasons: Iterable[str]) -> SpeedRefused:
    return SpeedRefused(f"it cannot run at speed {clock.speed}: {'; '.join(reasons)}")


class NodeClocks:
    def __init__(
        self, site: Site, names: list[str], clock: Clock, doubt: Callable[[str], None]
    ) -> None:
        self._site, self._names, self._clock, self._doubt = site, names, clock, doubt
        self._locks = {name: threading.Lock() for name in names}
        self._shifted: dict[str, int] = {}
        self._with_go: set[str] = set()
        site.control(["create", str(clock.speed), str(clock.anchor), *map(site.folder, names)])

    def shift(self, node: str, offset: int) -> None:
        with self._locks[node]:
            self._shifted[node] = offset
            self._site.control(["shift", str(offset), self._site.folder(node)])
            found = self._reach(node)
        born = min((each.process.started for each in found), default=0)
        missed = [x for x in found if x.how == "nothing" and x.process.started - born < _START_UP]
        reasons = "; ".join(sorted(set(map(str, missed))))
        if offset and missed and all(each.how == "nothing" for each in found):
            raise ClusterError(f"nothing can shift the clock of {node}: {reasons}")
        if offset and missed:
            self._doubt(f"the clock of {node} was shifted only in part: {reasons}")

    def prove_speed(self) -> None:
        def reasons(name: str) -> set[str]:
            return {f"on {name}, {each}" for each in self._reach(name) if each.how != "library"}

        if found := sorted(set[str]().union(*REAL.side_by_side(reasons, self._names))):
            raise refuse_speed(self._clock, found)

    def _reach(self, name: str) -> list[_Reached]:
        processes = {each.pid: each for each in self._site.processes(name)}
        arguments = ["reach", str(self._shifted.get(name, 0)), *map(str, processes)]
        lines = self._site.control(arguments, name).splitlines() if processes else []
        found = [
            _Reached(processes[pid], program or processes[pid].name, how, error)
            for pid, program, how, error in map(json.loads, lines)
        ]
        if any(each.how == "go" for each in found):
            self._with_go.add(name)
        return [each for each in found if each.program not in WRAPPERS]

    def follow(self, closing: threading.Event) -> None:
        """A Go process inherits no shift, so each new one has the true time for up to a second."""
        while not closing.wait(1):
            for node in list(self._with_go):
                # The proof of a shift and of its undo report what goes wrong here too.
                with self._locks[node], suppress(ClusterError):
                    if self._shifted.get(node):
                        self._reach(node)
