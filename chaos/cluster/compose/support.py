"""This module follows the services that are not nodes, such as a database that no fault hits."""

from collections import Counter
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
        self._exits: Counter[str] = Counter()
        self._down: set[str] = set()

    def note_progress(self, container: str) -> None:
        """Notes that a container has started, or that its health has changed."""
        if container not in self._down:
            return
        health = self._inspect(container)["State"].get("Health") or {}
        if health.get("Status") in ("starting", "unhealthy"):
            return
        self._down.remove(container)
        service = self._containers[container]
        if all(self._containers[other] != service for other in self._down):
            self._listener.service_started(service)

    def note_exit(self, container: str, status: int) -> None:
        if container not in self._containers:
            return
        facts = self._inspect(container)
        self._exits[container] += 1
        serves = self._ports[self._containers[container]] or any(
            map(facts["Config"].get, ("ExposedPorts", "Healthcheck"))
        )
        if status == 0 and not serves:  # It has done its work, as a migration does.
            return
        self._down.add(container)
        lines = self._log(container, _SHOWN_LINES, timestamps=False).splitlines()
        comes_back = _restarts(facts["HostConfig"]["RestartPolicy"], status, self._exits[container])
        self._listener.service_exited(
            ServiceExit(self._containers[container], status, comes_back, lines)
        )

    def keep_logs(self) -> None:
        for container, service in self._containers.items():
            self._listener.service_logged(service, self._log(container, _KEPT_LINES))

    def _inspect(self, container: str) -> Any:
        with docker_errors("inspect a service"):
            return self._api.inspect_container(container)

    def _log(self, container: str, lines: int, *, timestamps: bool = True) -> str:
        # Some logging drivers cannot be read back.
        with suppress(ClusterError), docker_errors("read a service's log"):
            log: bytes = self._api.logs(container, tail=lines, timestamps=timestamps)
            return log.decode(errors="replace")
        return ""


def _restarts(policy: dict[str, Any], status: int, exits: int) -> bool:
    if policy["Name"] != "on-failure":
        return policy["Name"] not in ("", "no")
    return status != 0 and exits <= (policy.get("MaximumRetryCount") or exits)
