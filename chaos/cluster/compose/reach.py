"""Toolboxes reach into the nodes' processes, with no more rights than a fault needs."""

import threading
from collections.abc import Callable
from typing import Any, Literal

from chaos.cluster.base import BadSyncs, Clocks, Hold, Processes, Syncs
from chaos.cluster.compose.container import Container
from chaos.cluster.compose.sync_holds import SyncHolds
from chaos.cluster.compose.toolbox import Service, Toolbox
from chaos.cluster.compose.tracer import Tracer, spoiling
from chaos.cluster.needs import Needs
from chaos.spec.target import Target

PARTS = (Processes, Syncs, Clocks)
_LAST_OUTPUT = 2.0


class Reach:
    def __init__(
        self, api: Any, nodes: dict[str, Container], image_for: Callable[[type], str], labels: Any
    ) -> None:
        self._api, self._nodes, self._image_for, self._labels = api, nodes, image_for, labels
        self._toolboxes: dict[tuple[str, type], Toolbox] = {}
        self._services: dict[str, str] = {}
        self._tracers: dict[str, Tracer] = {}
        self._holds: dict[str, SyncHolds] = {}
        self._lock = threading.Lock()

    def prepare(self, needs: Needs, target: Target) -> None:
        """Syncs and clocks take their time anyway, but a kill may be aimed at a short moment."""
        for node in needs.nodes_for(Processes, target):
            self.toolbox(node, Processes)

    def toolbox(self, node: str, part: type) -> Toolbox:
        with self._lock:
            if (node, part) not in self._toolboxes:
                image, traces = self._image_for(part), part is not Processes
                host = self._nodes.get(node) or Service(self._api, node, self._services[node])
                self._toolboxes[node, part] = Toolbox(
                    self._api, host, image, self._labels, traces=traces
                )
            return self._toolboxes[node, part]

    def add_services(self, containers: dict[str, str]) -> None:
        """These containers are no nodes, and can have a toolbox too."""
        self._services |= containers

    def node_started(self, node: str) -> None:
        for toolbox in self._toolboxes_of(node):
            threading.Thread(target=toolbox.warm_up, daemon=True).start()

    def node_exited(self, node: str) -> None:
        """A node's toolboxes die with it, and the engine may never end their commands' streams."""
        for toolbox in self._toolboxes_of(node):
            toolbox.shells.hang_up_after(_LAST_OUTPUT)

    def _toolboxes_of(self, node: str) -> list[Toolbox]:
        return [each for (name, _), each in list(self._toolboxes.items()) if name == node]

    def spoil_syncs(self, node: str, how: BadSyncs) -> None:
        self._tracers.pop(node, None)
        tracer = self._tracers[node] = spoiling(self.toolbox(node, Syncs), how)
        tracer.await_attached()

    def syncs_hit(self, node: str) -> int:
        return self._tracers[node].hits() if node in self._tracers else 0

    def restore_syncs(self, node: str) -> None:
        if node in self._tracers:
            self._tracers[node].detach()

    def watch_syncs(
        self, node: str, when: Literal["before", "after"], on_hold: Callable[[Hold], None]
    ) -> None:
        self._holds[node] = SyncHolds(self.toolbox(node, Syncs), when, on_hold)

    def unwatch_syncs(self, node: str) -> None:
        if holds := self._holds.pop(node, None):
            holds.end()

    def close(self) -> None:
        for holds in list(self._holds.values()):
            holds.close()
        for tracer in self._tracers.values():
            tracer.close()
        for toolbox in self._toolboxes.values():
            toolbox.shells.close()
