"""This module sets the nodes' time on either runtime, with the library in compose/clock."""

import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Literal, NamedTuple, Protocol

from chaos.clock import REAL, Clock
from chaos.cluster.base import ClusterError, Process, SpeedRefused

LIBRARY = "libschedchaos-time.so"
WRAPPERS = {
    *("sh", "bash", "dash", "ash", "busybox", "env"),
    *("setpriv", "su", "runuser", "gosu", "su-exec"),
    *("tini", "tini-static", "dumb-init", "docker-init", "catatonit", "podman-init"),
}
"""These programs start a daemon, and their own idea of the time does not matter."""
_TIMERS = {"sleep", "timeout"}
"""These must run at speed, but the time of day is nothing to them."""
GO_KEEPS_TRUE_TIME = "is written in Go, whose timers go straight to the kernel"
_REASONS = {
    "go": GO_KEEPS_TRUE_TIME,
    "old-java": "is an old Java, whose timers pass by our library; Java 17 works",
    "nothing": "is a static binary, or was started without LD_PRELOAD",
}
_LOADING = 0.2
"""A process that has just begun has our library within so many seconds."""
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
    how: Literal["library", "go", "old-java", "nothing"]
    error: str

    def __str__(self) -> str:
        reason = f"cannot be reached: {self.error}" if self.error else _REASONS[self.how]
        return f"{self.program} {reason}"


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
        self._looks: dict[str, Counter[tuple[int, float]]] = {}
        """Once the speed is proven, this says how often each living process has been seen."""
        self._refusal: SpeedRefused | None = None
        site.control(["create", str(clock.speed), str(clock.anchor), *map(site.folder, names)])

    def shift(self, node: str, offset: int) -> None:
        with self._locks[node]:
            self._shifted[node] = offset
            self._site.control(["shift", str(offset), self._site.folder(node)])
            found = self._reach(node, self._site.processes(node))
        found = [each for each in found if each.program not in _TIMERS]
        born = min((each.process.started for each in found), default=0)
        missed = [x for x in found if x.how == "nothing" and x.process.started - born < _START_UP]
        reasons = "; ".join(sorted(set(map(str, missed))))
        if offset and missed and all(each.how == "nothing" for each in found):
            raise ClusterError(f"nothing can shift the clock of {node}: {reasons}")
        if offset and missed:
            self._doubt(f"the clock of {node} was shifted only in part: {reasons}")

    def prove_speed(self) -> None:
        def reasons(name: str) -> set[str]:
            return self._in_true_time(name, self._site.processes(name))

        if found := sorted(set[str]().union(*REAL.side_by_side(reasons, self._names))):
            raise refuse_speed(self._clock, found)
        self._looks = {name: Counter() for name in self._names}

    def check(self) -> None:
        """Raises SpeedRefused if a process that began after the proof keeps the true time."""
        if self._refusal:
            raise self._refusal

    def _in_true_time(self, name: str, processes: list[Process]) -> set[str]:
        def missed(processes: list[Process]) -> list[_Reached]:
            return [each for each in self._reach(name, processes) if each.how != "library"]

        if found := missed(processes):
            time.sleep(_LOADING)
            found = missed([each.process for each in found])
        return {f"on {name}, {each}" for each in found}

    def _reach(self, name: str, processes: list[Process]) -> list[_Reached]:
        by_pid = {each.pid: each for each in processes}
        arguments = ["reach", str(self._shifted.get(name, 0)), *map(str, by_pid)]
        lines = self._site.control(arguments, name).splitlines() if by_pid else []
        found = [
            _Reached(by_pid[pid], program or by_pid[pid].name, how, error)
            for pid, program, how, error in map(json.loads, lines)
        ]
        if any(each.how == "go" for each in found):
            self._with_go.add(name)
        return [each for each in found if each.program not in WRAPPERS]

    def follow(self, closing: threading.Event) -> None:
        """Looks at new processes once a second, since not all inherit their node's time."""
        while not closing.wait(1):
            for name in self._names:
                # A node may go down meanwhile, and a shift has a proof of its own.
                with self._locks[name], suppress(ClusterError):
                    if name in self._with_go and self._shifted.get(name):
                        self._reach(name, self._site.processes(name))
                    if name in self._looks and not closing.is_set():
                        self._prove_newcomers(name)

    def _prove_newcomers(self, name: str) -> None:
        """A process is proven as it is seen for the second time, since most are gone by then."""
        living = {(each.pid, each.started): each for each in self._site.processes(name)}
        looks = Counter({key: self._looks[name][key] + 1 for key in living})
        new = [process for key, process in living.items() if looks[key] == 2]
        if found := self._in_true_time(name, new):
            self._refusal = refuse_speed(self._clock, sorted(found))
        self._looks[name] = looks
