"""This runtime has nodes as the containers of a Compose project."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from chaos.clock import REAL, Flag
from chaos.cluster import base, ledger
from chaos.cluster.base import BadSyncs, Bypass, ClusterError, Hold, Link, Output, Pair, Process
from chaos.cluster.compose import engine as docker
from chaos.cluster.compose.changes import ContainerChanges
from chaos.cluster.compose.clocks import CLOCKS, ClockSite, preload_everywhere, why_no_clock
from chaos.cluster.compose.container import Container
from chaos.cluster.compose.disks import check_disk
from chaos.cluster.compose.engine import SERVICE_LABEL, Engine, docker_errors
from chaos.cluster.compose.network import Network
from chaos.cluster.compose.ports import Ports, tcp_ports
from chaos.cluster.compose.prepared import PreparedProject, ProjectCommands
from chaos.cluster.compose.project import (
    GATEWAY,
    LEDGER_FOLDER,
    TOXIPROXY_PORT,
    sidecar_of,
)
from chaos.cluster.compose.reach import Reach
from chaos.cluster.compose.shell import Shells
from chaos.cluster.compose.sidecar import Sidecar
from chaos.cluster.compose.support import Support
from chaos.cluster.compose.toxiproxy import Toxiproxy
from chaos.cluster.compose.tunnel import HOST, Tunnel
from chaos.cluster.lease import Lease
from chaos.cluster.needs import Need, Needs, might_hit
from chaos.cluster.node_clocks import NodeClocks, refuse_speed
from chaos.cluster.registry import COMPOSE
from chaos.spec.placeholders import as_text
from chaos.spec.problems import Problems
from chaos.spec.scenario import Scenario

_STARTED_BY_COMPOSE = ("depends_on", "secrets", "configs", "pre_start", "post_start")
"""Compose acts on these keys as it starts a container. Without them the engine alone is quicker."""


class ComposeCluster(
    base.Runtime,
    base.Processes,
    base.Packets,
    base.Processors,
    base.Disks,
    base.Syncs,
    base.Clocks,
    base.Messages,
):
    NAME = COMPOSE

    def __init__(self, scenario: Scenario, needs: Needs) -> None:
        super().__init__(scenario, needs)
        self._engine = Engine()
        self.versions = {"docker": self._engine.version, "compose": self._engine.compose_version}
        params = {name: as_text(self.lookup("", f"params.{name}")) for name in scenario.params}
        self._prepared = PreparedProject(self._engine, scenario, needs, params)
        self._project = self._prepared.project
        self.secrets |= self._prepared.secrets
        self._run = ""
        self._nodes: dict[str, Container] = {}
        self._shells: list[Shells] = []
        self._support: Support | None = None
        self._tunnel: Tunnel | None = None
        self._reach: Reach | None = None
        self._changes: ContainerChanges | None = None
        self._closing = threading.Event()

    def check_target(self, problems: Problems) -> None:
        if not self.target.compose:
            problems.add(self.target.where, "this target has no `compose`; use --runtime local")

    def refusal(self, need: Need) -> str:
        # At first there is no project yet, which then makes the same test.
        project = getattr(self, "_project", None)
        return super().refusal(need) or (project.refusal(need) if project else "")

    def is_prepared_for(self, need: Need) -> bool:
        if not super().is_prepared_for(need) or (need.proxy and not self.needs.proxy):
            return False
        if need.part is base.Clocks:
            return self._project.own_preloads.keys() >= {*might_hit(need.step.nodes, self.target)}
        return need.disk is None or any(known.disk == need.disk for known in self.needs.each)

    def up(self, lease: Lease, listener: base.Listener, stopping: Flag) -> None:
        self._run, self._listener, self._stopping = lease.id, listener, stopping
        commands = ProjectCommands(self._prepared, lease, stopping, partial(setattr, self, "doing"))
        self._labels = commands.labels
        with suppress(ClusterError):  # Another run may be sweeping too.
            self._engine.sweep_dead(kept_too=False)
        commands.build()
        if self._project.disks:
            # A volume in memory keeps the files that an image seeds it with only while mounted.
            commands.compose("up", "--detach", GATEWAY)
        commands.compose("up", "--no-start", "--no-recreate")
        api = self._engine.api
        filters = {"label": f"{docker.RUN_LABEL}={lease.id}"}
        with docker_errors("start the sidecars"):
            found = api.containers(all=True, filters=filters)
            ids = {container["Labels"][SERVICE_LABEL]: container["Id"] for container in found}
            helpers = [GATEWAY, *map(sidecar_of, self._project.sidecars)]
            helpers += [CLOCKS] if self._project.own_preloads else []
            REAL.side_by_side(api.start, [ids[name] for name in helpers])
            containers = {name: api.inspect_container(ids[name]) for name in ids}
            for (node, path), disk in self._project.disks.items():
                check_disk(node, containers[node], path, disk.target)
            self._wire(containers)
            self._changes = ContainerChanges(api, filters)
        ours = {*helpers, *self.target.nodes}
        rest = {
            each["Id"]: name
            for each in found
            if (name := each["Labels"][SERVICE_LABEL]) not in ours
        }
        self._support = Support(api, rest, self._project.declared, listener)
        for node in self.target.nodes:
            self._nodes[node] = Container(api, node, ids[node], listener)
            self._nodes[node].attach()
        self._prepare_reach(containers)
        self._in_background(partial(self._follow, self._changes, set(helpers)))
        self._in_background(partial(self._network.follow_listeners, self._closing))
        self._in_background(partial(self._network.follow_half_closes, self._closing))
        services = self._project.services.values()
        if any(service.get(key) for service in services for key in _STARTED_BY_COMPOSE):
            commands.compose("up", "--detach", "--no-recreate")
        else:
            with docker_errors("start the nodes"):
                others = [
                    each["Id"] for each in found if each["Labels"][SERVICE_LABEL] not in helpers
                ]
                REAL.side_by_side(api.start, others)

    def _wire(self, containers: dict[str, Any]) -> None:
        """Connects the gateway to the sidecars, and the sidecars to each other."""
        forwards = self._project.forwards
        self._tunnel = Tunnel(containers[GATEWAY]["Id"], [TOXIPROXY_PORT, *forwards.values()])
        self._tunnel.start(self._in_background)
        ours = self._tunnel.ports

        def addresses(node: str) -> dict[str, str]:
            networks = containers[sidecar_of(node)]["NetworkSettings"]["Networks"]
            is_faulty = self.needs.links and node in self.target.nodes
            if is_faulty and any(each.get("GlobalIPv6Address") for each in networks.values()):
                raise ClusterError(f"the engine gave {node} IPv6, which link faults would miss")
            return {name: network["IPAddress"] for name, network in networks.items()}

        def shells(service: str) -> Shells:
            self._shells.append(Shells(self._engine.api, containers[service]["Id"]))
            return self._shells[-1]

        self._forwarded = {end: ours[port] for end, port in forwards.items()}
        self._gateway = Toxiproxy("the gateway", ours[TOXIPROXY_PORT])
        self._gateway_shell = shells(GATEWAY)
        self._gateway.populate(
            {
                str(via): (f"0.0.0.0:{via}", f"{next(iter(addresses(node).values()))}:{port}")
                for (node, port), via in forwards.items()
            }
        )
        sidecars = [
            Sidecar(
                node,
                shells(sidecar_of(node)),
                Toxiproxy(node, self._forwarded[node, TOXIPROXY_PORT]),
                addresses(node),
                self._ports(node, containers[node]),
            )
            for node in self._project.sidecars
        ]
        self._network = Network(sidecars, self.needs)
        if self.target.ledger:
            self._gateway_shell.script(ledger.setup_script(LEDGER_FOLDER, self.clock.speed))
        self._ledger = ledger.LedgerReader(
            partial(ledger.fetch_by_shell, self._gateway_shell.script, LEDGER_FOLDER)
        )

    def _prepare_reach(self, containers: dict[str, Any]) -> None:
        api = self._engine.api

        def image_for(part: type) -> str:
            """Returns a tag, since some engines forget an id when that tag is built again."""
            return str(self._project.services[CLOCKS if part is base.Clocks else GATEWAY]["image"])

        reach = self._reach = Reach(api, self._nodes, image_for, self._labels)
        reach.prepare(self.needs, self.target)
        if self._project.own_preloads:
            self._prepare_clocks(containers)

    def _prepare_clocks(self, containers: dict[str, Any]) -> None:
        api, project, is_fast = self._engine.api, self._project, self.clock.speed > 1
        # A service may have no replica.
        names = [name for name in project.own_preloads if name in containers]

        def obstacle(name: str) -> str:
            own, engines = project.own_preloads[name], self._engine.architecture
            return why_no_clock(api, containers[name], own, engines, fast=is_fast)

        obstacles = dict(zip(names, REAL.side_by_side(obstacle, names), strict=True))
        if reasons := [f"on {name}, {why}" for name, why in obstacles.items() if why]:
            if is_fast:
                raise refuse_speed(self.clock, reasons)
            raise ClusterError(f"clock cannot be made: {'; '.join(reasons)}")
        self._shells.append(holder := Shells(api, containers[CLOCKS]["Id"]))
        self._inside.add_services({x: containers[x]["Id"] for x in names if x not in self._nodes})
        site = ClockSite(holder, partial(self._inside.toolbox, part=base.Clocks))
        with_clocks = [name for name in project.with_clocks if name in containers]
        self._clocks = NodeClocks(site, with_clocks, self.clock, self._listener.doubted)
        if is_fast:
            REAL.side_by_side(partial(preload_everywhere, api), [containers[x] for x in names])
        self._in_background(partial(self._clocks.follow, self._closing))

    def _ports(self, name: str, container: Any) -> Ports:
        node = self.target.nodes.get(name)
        known = set(node.ports.values() if node else ())
        if self.needs.shaping or self.needs.relay:
            known |= self._project.declared[name]
            known |= tcp_ports(container["Config"].get("ExposedPorts") or ())
        return Ports(known - {TOXIPROXY_PORT}, self._project.direct(name))

    def _in_background(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                if not self._closing.is_set():
                    self._listener.abort(str(error) or repr(error))

        threading.Thread(target=guarded, daemon=True).start()

    def _follow(self, changes: ContainerChanges, helpers: set[str]) -> None:
        for name, container, action, exit_status in changes:
            if name in helpers and action == "die":
                raise ClusterError(f"the container {name} died")
            if action != "health_status":
                self._network.node_changed(name, action == "start")
            if name not in self._nodes and self._support:
                if action == "die":
                    self._support.note_exit(container, exit_status)
                else:
                    self._support.note_progress(container)
            elif action == "start":
                self._node_started(name)
            elif action == "die":
                self._node_exited(name, exit_status)

    def _node_started(self, node: str) -> None:
        self._listener.started(node)
        self._nodes[node].note(started=True)
        self._inside.node_started(node)

    def _node_exited(self, node: str, status: int) -> None:
        self._nodes[node].drain()
        self._inside.node_exited(node)
        self._listener.exited(node, status)
        self._nodes[node].note(started=False)

    def _disconnect(self) -> None:
        self._closing.set()
        if self._changes:
            self._changes.close()
        REAL.side_by_side(Container.close, self._nodes.values())
        if self._reach:
            self._reach.close()
        if self._tunnel:
            self._tunnel.close()
        for shells in self._shells:
            shells.close()
        if self._support:
            self._support.keep_logs()

    def down(self) -> None:
        self._disconnect()
        try:
            if self._run:
                self._engine.remove_run(self._run)
                if self._stopping.is_set() and not self._nodes:
                    # The engine finishes requests that an interrupted Compose had already sent.
                    time.sleep(1)
                    self._engine.remove_run(self._run)
        finally:
            self._engine.close()

    def keep(self, folder: Path) -> str:
        self._disconnect()
        with docker_errors("mark the stack as kept"):
            self._engine.api.create_volume(docker.kept_marker(self._run), labels=self._labels)
        self._engine.close()
        return f"the Compose project schedchaos-{self._run} is kept until `schedchaos clean`"

    def check(self) -> None:
        self._gateway.shapes()
        self._network.check()
        if self.clock.speed > 1:
            self._clocks.check()

    def start(self, node: str) -> None:
        self._nodes[node].start()

    def kill(self, node: str) -> None:
        self._nodes[node].end("SIGKILL", 10)

    def stop(self, node: str, timeout: float) -> None:
        self._nodes[node].end(None, timeout)

    def signal(self, node: str, name: str) -> None:
        self._nodes[node].signal(name)

    def pause(self, node: str) -> None:
        self._nodes[node].pause()

    def resume(self, node: str) -> None:
        self._nodes[node].resume()

    def status(self, node: str) -> Literal["up", "paused", "down"]:
        return self._nodes[node].status()

    @property
    def _inside(self) -> Reach:
        assert self._reach
        return self._reach

    def processes(self, node: str) -> list[Process]:
        return self._inside.toolbox(node, base.Processes).processes()

    def arguments(self, node: str, process: Process) -> list[str]:
        return self._inside.toolbox(node, base.Processes).arguments(process)

    def signal_process(self, node: str, process: Process, name: str) -> None:
        self._inside.toolbox(node, base.Processes).signal(process, name)

    def spoil_syncs(self, node: str, how: BadSyncs) -> None:
        self._inside.spoil_syncs(node, how)

    def syncs_hit(self, node: str) -> int:
        return self._inside.syncs_hit(node)

    def restore_syncs(self, node: str) -> None:
        self._inside.restore_syncs(node)

    def watch_syncs(
        self, node: str, when: Literal["before", "after"], on_hold: Callable[[Hold], None]
    ) -> None:
        self._inside.watch_syncs(node, when, on_hold)

    def unwatch_syncs(self, node: str) -> None:
        self._inside.unwatch_syncs(node)

    def watch_messages(self, on_hold: Callable[[Hold], None] | None) -> None:
        self._network.relays.watch(on_hold)

    def relayed_links(self) -> dict[Pair, str]:
        return self._network.relays.links()

    def shift_clock(self, node: str, offset: int) -> None:
        self._clocks.shift(node, offset)

    def prove_speed(self) -> None:
        self._clocks.prove_speed()

    def linked(self, pair: Pair) -> bool:
        return self._network.linked(pair)

    def services(self) -> list[str]:
        return [name for name in self._project.sidecars if name not in self.target.nodes]

    def set_links(self, links: dict[Pair, Link]) -> None:
        self._network.set_links(links)

    def backoff(self, pairs: Iterable[Pair]) -> float:
        return self._network.backoff(list(pairs))

    def measure_links(self, pairs: Iterable[Pair]) -> dict[Pair, Link]:
        return self._network.measure(pairs)

    def traffic(self, pairs: Iterable[Pair], *, proxied: bool) -> dict[Pair, int]:
        return self._network.traffic(list(pairs), proxied=proxied)

    def bypasses(self, pairs: Iterable[Pair]) -> dict[Bypass, int]:
        return self._network.bypasses(list(pairs))

    def lost(self, pairs: Iterable[Pair]) -> int:
        return self._network.lost(list(pairs))

    def throttle(self, node: str, cpus: float | None) -> None:
        self._nodes[node].throttle(cpus)

    def throttled(self, node: str) -> float | None:
        return self._nodes[node].throttled()

    def set_disk(self, node: str, path: str, *, full: bool) -> None:
        ballast = f"{self._project.disks[node, path].in_gateway}/.schedchaos-ballast-{node}"
        fill = f"cat /dev/zero >>{ballast} 2>/dev/null; true"
        self._gateway_shell.script(fill if full else f"rm -f {ballast}")

    def disk_is_full(self, node: str, path: str) -> bool:
        # The node may free a few blocks meanwhile, by replacing a file.
        folder = self._project.disks[node, path].in_gateway
        free = self._gateway_shell.script(f"stat -f -c %a {folder}")
        return int(free) < 64

    def address(self, node: str, port: str) -> tuple[str, int]:
        number = self.target.nodes[node].ports[port]
        return HOST, self._forwarded.get((node, number), number)

    def exec(
        self,
        node: str,
        argv: list[str],
        timeout: float,
        user: str | None = None,
        stdin: str = "",
        folder: str = ".",
    ) -> Output:
        return self._nodes[node].shells.run(argv, timeout, user, stdin)

    def threads(self, node: str, process: str, timeout: float) -> list[str]:
        return self._nodes[node].threads(process, timeout)

    def usage(self, node: str) -> dict[str, float]:
        return self._nodes[node].usage()

    def read_ledger(self, offset: int) -> bytes:
        return self._ledger.read(offset)

    def placeholders(self, node: str) -> dict[str, Any]:
        ports = {f"port.{name}": port for name, port in self.target.nodes[node].ports.items()}
        return ports | {"python": "python3", "ledger.job": f"{LEDGER_FOLDER}/job"}
