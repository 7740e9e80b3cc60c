"""A toolbox is our container that sees a node's processes, so the node's image needs no tool."""

import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from chaos.cluster.base import ClusterError, Process
from chaos.cluster.compose.container import Container
from chaos.cluster.compose.engine import SERVICE_LABEL, docker_errors
from chaos.cluster.compose.shell import Shells

TOOLBOX = "schedchaos-toolbox"
_STAT = re.compile(r"^(\d+) \((.*)\) (\S) (\d+) (?:\S+ ){17}(\d+) ", re.MULTILINE)


class Service:
    """A service is a container that is no node.

    Nobody follows its lives, so the engine is asked.
    """

    starts = 1

    def __init__(self, api: Any, name: str, identity: str) -> None:
        self._api, self.name, self.id = api, name, identity

    @property
    def exits(self) -> int:
        with docker_errors(f"inspect {self.name}"):
            return not self._api.inspect_container(self.id)["State"]["Running"]

    def ends_soon(self, life: int) -> bool:
        return self.exits >= life


class Toolbox:
    """The kernel ends a toolbox with each life of its node, and it is started again at need."""

    def __init__(
        self,
        api: Any,
        node: Container | Service,
        image: str,
        labels: dict[str, str],
        *,
        traces: bool,
    ) -> None:
        self._api, self.node = api, node
        with docker_errors(f"inspect {node.name}"):
            profile = api.inspect_container(node.id).get("AppArmorProfile")
        host = api.create_host_config(
            pid_mode=f"container:{node.id}",
            network_mode="none",
            cap_add=["SYS_PTRACE"] if traces else None,
            log_config={"Type": "none"},
            # AppArmor lets a container signal and trace only those with its own profile.
            security_opt=[f"apparmor={profile}"] if profile else None,
        )
        with docker_errors(f"make a toolbox for {node.name}"):
            self._id = api.create_container(
                image,
                ["sleep", "infinity"],
                labels=labels | {SERVICE_LABEL: TOOLBOX},
                host_config=host,
            )["Id"]
        self.shells = Shells(api, self._id)
        self._life, self._lock = 0, threading.Lock()

    def open(self) -> None:
        with self._lock, docker_errors(f"start the toolbox of {self.node.name}"):
            if self._life == (life := self.node.starts):
                return
            if self._life:
                # The engine may not have seen the last one end yet, and would start nothing.
                self._api.wait(self._id, timeout=20)
            self.shells.reset()
            self._api.start(self._id)
            self.shells.script(":")
            self._life = life

    def script(self, text: str) -> str | None:
        """Returns None if the node is down, or goes down meanwhile."""
        life = self.node.starts
        try:
            if self.node.exits >= life:
                return None
            self.open()
            return self.shells.script(text)
        except ClusterError:
            if self.node.ends_soon(life):
                return None
            raise

    def warm_up(self) -> None:
        """A start takes some tenths of a second, by which a fault would be late."""
        with suppress(ClusterError):
            self.script(":")

    def processes(self) -> list[Process]:
        return sorted(
            _under_pid_1(self.script("cat /proc/[0-9]*/stat 2>/dev/null; true") or ""),
            key=lambda each: (each.started, each.pid),
        )

    def arguments(self, process: Process) -> list[str]:
        script = f"tr '\\0' '\\n' 2>/dev/null </proc/{process.pid}/cmdline; true"
        return (self.script(script) or "").splitlines()

    def signal(self, process: Process, name: str) -> None:
        if process.pid == 1 and name != "SIGCONT" and isinstance(self.node, Container):
            # From within its namespace, PID 1 gets only the signals that it handles.
            self.node.signal(name)
            return
        kill = f"kill -s {name.removeprefix('SIG')} {process.pid} 2>/dev/null"
        if self.script(f"{kill} || [ ! -d /proc/{process.pid} ] || echo refused"):
            raise ClusterError(f"we may not signal {process.name} on {self.node.name}")


def _under_pid_1(stats: str) -> Iterator[Process]:
    """What the engine runs in a container, our own commands among it, has the parent 0."""
    rows = {int(row[0]): row for row in _STAT.findall(stats)}
    family = [1] if 1 in rows else []
    for pid in family:
        family += [child for child, row in rows.items() if int(row[3]) == pid]
        _, name, state, parent, ticks = rows[pid]
        if state not in "ZX":
            yield Process(pid, name, int(ticks) / 100, state in "Tt", int(parent))
