"""Shifting a node's wall clock: by libfaketime, and for Go by compose/clock/go_clock.py."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from chaos.cluster.base import ClusterError
from chaos.cluster.compose.engine import docker_errors
from chaos.cluster.compose.programs import WRAPPERS, has_recent_glibc, kind_of_program
from chaos.cluster.compose.shell import Shells
from chaos.cluster.compose.toolbox import Toolbox
from chaos.spec.problems import BadInput
from chaos.spec.steps import Fault

CLOCKS = "schedchaos-clocks"
"""The service that holds each node's volume, also while the node is down."""
FOLDER = "/schedchaos-clock"
LIBRARY = f"{FOLDER}/libfaketime.so"
SETTINGS = {
    "FAKETIME_TIMESTAMP_FILE": f"{FOLDER}/offset",
    "FAKETIME_CACHE_DURATION": "1",
    # As when a real clock is set: the monotonic clock and the times of files stay as they are.
    "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    "FAKETIME_FORCE_MONOTONIC_FIX": "0",
    "NO_FAKE_STAT": "1",
    "FAKE_UTIME": "0",
}
_START_UP = 10.0
"""A process that began within so many seconds of its node counts as one of its daemons."""


def check_architecture(engines: str, faults: dict[str, Fault]) -> None:
    if faults and engines != "amd64":
        fault = next(iter(faults.values()))
        why = f"{fault.KIND} cannot be made: it needs x86-64, and the engine has {engines}"
        raise BadInput.at(fault.where.key_at(), why)


def check_programs(
    api: Any, containers: dict[str, Any], faults: dict[str, Fault], own_preloads: dict[str, str]
) -> None:
    for node, fault in faults.items():
        if why := _why_no_clock(api, containers[node], own_preloads[node]):
            raise ClusterError(f"{fault.KIND} cannot be made on the node '{node}': {why}")


def _why_no_clock(api: Any, container: Any, own_preload: str) -> str:
    with docker_errors("inspect an image"):
        image = api.inspect_image(container["Image"])
    if image["Architecture"] != "amd64":
        return f"its image is for {image['Architecture']}, and only x86-64 will do"
    if not own_preload and any(x.startswith("LD_PRELOAD=") for x in image["Config"]["Env"] or ()):
        return "its image sets LD_PRELOAD; repeat that in its `environment`, and we add to it"
    kind = kind_of_program(api, container)
    if kind == "static":
        return f"{container['Path']} is a static binary, and is not written in Go"
    if kind == "dynamic" and not has_recent_glibc(api, container):
        return f"{container['Path']} is not written in Go, and its image has no glibc 2.34 or later"
    return ""


class NodeClocks:
    def __init__(
        self, holder: Shells, toolbox: Callable[[str], Toolbox], doubt: Callable[[str], None]
    ) -> None:
        self._holder, self._toolbox, self._doubt = holder, toolbox, doubt
        self._shifted: dict[str, int] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._with_go: set[str] = set()

    def prepare(self, node: str, *, preload: bool) -> None:
        """Where the library could not be loaded it is left out, and the loader goes on without."""
        self._locks[node] = threading.Lock()
        self._write(node, 0)
        if preload:
            self._holder.script(f"cp /libfaketime.so /clocks/{node}/")

    def _write(self, node: str, offset: int) -> None:
        self._holder.script(f"cd /clocks/{node} && echo {offset:+d} >new && mv new offset")

    def shift(self, node: str, offset: int) -> None:
        with self._locks[node]:
            self._shifted[node] = offset
            self._write(node, offset)
            reached, missed = self._patch(node)
        if offset and missed and not reached:
            raise ClusterError(f"nothing can shift the clock of {', '.join(missed)} on {node}")
        if offset and missed:
            self._doubt(
                f"the clock of {node} was shifted, but not for {', '.join(missed)}: "
                "a static binary, or one that was started without LD_PRELOAD, keeps the true time"
            )

    def _patch(self, node: str) -> tuple[list[str], list[str]]:
        """Returns the programs that are reached, and the daemons that are not."""
        toolbox = self._toolbox(node)
        processes = {str(each.pid): each for each in toolbox.processes()}
        command = f"python3 -IS /go_clock.py {self._shifted[node]} {' '.join(processes)}"
        reached, missed = [], []
        for line in (toolbox.script(command) or "").splitlines():
            pid, how, program = line.split(maxsplit=2)
            is_daemon = processes[pid].started - processes["1"].started < _START_UP
            self._with_go |= {node} if how == "go" else set()
            if program in WRAPPERS:
                continue
            if how != "nothing":
                reached.append(program)
            elif is_daemon:
                missed.append(program)
        return reached, sorted(set(missed))

    def follow(self, closing: threading.Event) -> None:
        """A Go process inherits no shift, so each new one has the true time for up to a second."""
        while not closing.wait(1):
            for node in list(self._with_go):
                # The proof of a shift and of its undo report what goes wrong here too.
                with self._locks[node], suppress(ClusterError):
                    if self._shifted[node]:
                        self._patch(node)
