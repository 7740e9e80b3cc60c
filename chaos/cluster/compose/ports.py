"""The host's ports that lead to the gateway."""

import time
from collections.abc import Callable, Collection
from typing import Any

from chaos.clock import Flag
from chaos.cluster.base import ClusterError


def await_published(
    inspect: Callable[[], Any], ports: Collection[int], stopping: Flag, patience: float = 20
) -> dict[int, int]:
    """The host's port for each of these. Docker Desktop fills them in a while after the start."""
    deadline = time.monotonic() + patience
    while True:
        container = inspect()
        found = {port: _host_port(container, port) for port in ports}
        missing = [str(port) for port in ports if not found[port]]
        if not missing:
            return found
        if container["State"]["Status"] in ("exited", "dead"):
            raise ClusterError(f"the gateway exited with status {container['State']['ExitCode']}")
        if time.monotonic() >= deadline:
            raise ClusterError(
                f"Docker had not published these ports of the gateway after {patience:g}s: "
                + ", ".join(missing)
            )
        if stopping.wait(0.05):
            raise ClusterError("stopped while Docker was publishing ports")


def _host_port(container: Any, port: int) -> int:
    bindings = (container["NetworkSettings"].get("Ports") or {}).get(f"{port}/tcp")
    return int(bindings[0].get("HostPort") or 0) if bindings else 0
