"""This module reads the engine's stream of what happens to a run's containers."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from chaos.cluster.base import ClusterError
from chaos.cluster.compose.engine import SERVICE_LABEL
from chaos.cluster.compose.toolbox import TOOLBOX


class Change(NamedTuple):
    service: str
    container: str
    action: str
    """The action is `start`, `die` or `health_status`."""
    exit_status: int


class ContainerChanges:
    def __init__(self, api: Any, filters: dict[str, str]) -> None:
        # Podman 4 reports an exit as `die`, but filters by its own name for that, `died`.
        actions = ["start", "die", "died", "health_status"]
        self._stream = api.events(decode=True, filters=filters | {"event": actions})
        self._closed = False

    def __iter__(self) -> Iterator[Change]:
        for event in self._stream:
            if self._closed:
                return
            facts = event["Actor"]["Attributes"]
            service, action = facts.get(SERVICE_LABEL, ""), event["Action"].partition(":")[0]
            if service != TOOLBOX:
                yield Change(service, event["Actor"]["ID"], action, int(facts.get("exitCode", 0)))
        raise ClusterError("the Docker engine went away")

    def close(self) -> None:
        self._closed = True
        with suppress(Exception):
            self._stream.close()
            # The SDK closes only the socket, and Python 3.14 complains of the rest at exit.
            self._stream._response.close()
