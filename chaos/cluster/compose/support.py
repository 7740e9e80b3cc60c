"""The services of a stack that are not nodes, such as a database that no fault hits."""

from contextlib import suppress
from typing import Any

from chaos.cluster.base import ClusterError, Listener, ServiceExit
from chaos.cluster.compose.engine import docker_errors

_KEPT_LINES = 10_000
_SHOWN_LINES = 5


class Support:
    def __init__(
        self, api: Any, containers: dict[str, str], ports: dict[str, set[int]], listener: Listener
    ) -> None:
        """`containers` gives each one's service, by its id, and `ports` those of each service."""
        self._ports = ports
        self._api, self._containers, self._listener = api, containers, listener

    def note_start(self, container: str) -> None:
        if container in self._containers:
            self._listener.service_started(self._containers[container])

    def note_exit(self, container: str, status: int) -> None:
        if container not in self._containers:
            return
        with docker_errors("inspect a service"):
            facts = self._api.inspect_container(container)
        serves = self._ports[self._containers[container]] or any(
            map(facts["Config"].get, ("ExposedPorts", "Healthcheck"))
        )
        if status == 0 and not serves:  # It has done its work, as a migration does.
            return
        policy = facts["HostConfig"]["RestartPolicy"]["Name"]
        lines = self._log(container, _SHOWN_LINES, timestamps=False).splitlines()
        comes_back = policy not in ("", "no") and (status != 0 or policy != "on-failure")
        self._listener.service_exited(
            ServiceExit(self._containers[container], status, comes_back, lines)
        )

    def keep_logs(self) -> None:
        for container, service in self._containers.items():
            self._listener.service_logged(service, self._log(container, _KEPT_LINES))

    def _log(self, container: str, lines: int, *, timestamps: bool = True) -> str:
        # Some logging drivers cannot be read back.
        with suppress(ClusterError), docker_errors("read a service's log"):
            log: bytes = self._api.logs(container, tail=lines, timestamps=timestamps)
            return log.decode(errors="replace")
        return ""
