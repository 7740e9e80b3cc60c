"""This module rewrites the user's resolved Compose model as one run's own project."""

import copy
import ipaddress
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from chaos.cluster.base import Clocks
from chaos.cluster.compose import clocks, reach
from chaos.cluster.compose.ports import declared_ports
from chaos.cluster.compose.repair import repair
from chaos.cluster.needs import Need, Needs, might_face, might_hit
from chaos.spec import bundled
from chaos.spec.problems import Problems, Where, unknown
from chaos.spec.steps import LinkFault
from chaos.spec.target import Target, direct_ports

GATEWAY = "schedchaos-gateway"
TOXIPROXY_PORT = 8474
LEDGER_FOLDER = "/schedchaos"
DISK_MIB = 64
_LEDGER = "schedchaos-ledger"
_FIRST_FORWARD = 20_000
_MOVES_TO_SIDECAR = (
    *("hostname", "domainname", "networks", "expose", "mac_address", "extra_hosts"),
    *("dns", "dns_search", "dns_opt"),
)
Service = dict[str, Any]


class Disk(NamedTuple):
    """This says where a small volume is mounted, in its node and in the gateway."""

    target: str
    in_gateway: str


def sidecar_of(node: str) -> str:
    return f"{node}-sidecar"


class Project:
    """Each node joins the network namespace of a sidecar, which takes over its names.

    One gateway sits on every network and forwards our calls to the nodes. That keeps our own
    path outside every fault, and gives the nodes no interface that they did not have.
    """

    def __init__(self, model: Any, target: Target, needs: Needs, env: dict[str, str]) -> None:
        self.model, self._target, self._env = copy.deepcopy(model), target, env
        self._has_relays = needs.relay
        self.services: dict[str, Service] = self.model.setdefault("services", {})
        self.sidecars: list[str] = []
        """These nodes and other services have a sidecar."""
        self.forwards: dict[tuple[str, int], int] = {}
        """This holds the gateway's port for each node's port."""
        self.disks: dict[tuple[str, str], Disk] = {}
        """There is a disk for each node and path that can fill up."""
        self._expanded: dict[str, str] = {}
        """This maps each replica to its service."""
        self._problems = Problems()
        self._volumes = self.model.setdefault("volumes", {})
        self._networks = self.model.setdefault("networks", {})
        for service in self.services.values():
            repair(service)
        self.declared = {name: declared_ports(each) for name, each in self.services.items()}
        """These are the TCP ports that each service exposes or publishes."""
        self._isolate()
        self._expand_replicas(needs)
        self._keep_container_names()
        self._refuse(needs)
        self._problems.raise_errors()
        if needs.links:
            # An engine may add IPv6 unasked, and that traffic would go round a cut.
            for network in self._networks.values():
                network.setdefault("enable_ipv6", False)
        gateway: Service = self._helper() | {"networks": {}, "volumes": []}
        for node in target.nodes:
            self._adopt(node, gateway)
        if needs.services:
            for name in self._cuttable_services():
                self._add_sidecar(name, [], gateway)
        for need in needs.each:
            if need.disk:
                for node in might_hit(need.step.nodes, target):
                    self._bound_disk(node, need.disk, need.step.where, gateway)
        self._problems.raise_errors()
        self._add_gateway(gateway)
        self.own_preloads: dict[str, str] = {}
        """For each service whose time we set, this is the LD_PRELOAD that it had."""
        self.with_clocks: list[str] = []
        if needs.clock.speed > 1:
            ours = {GATEWAY, *map(sidecar_of, self.sidecars)}
            self._add_clocks([name for name in self.services if name not in ours])
        elif shiftable := needs.nodes_for(Clocks, target):
            self._add_clocks(list(shiftable))

    def direct(self, name: str) -> set[int]:
        """Returns the ports of a service that Toxiproxy must not carry."""
        entries = map(direct_ports, self._target.direct)
        names = (name, self._expanded.get(name))
        return {port for service, ports in entries if service in names for port in ports}

    def refusal(self, need: Need) -> str:
        if need.part not in reach.PARTS:
            return ""
        for node in might_hit(need.step.nodes, self._target):
            if mode := self.services.get(node, {}).get("pid"):
                obstacle = f"has `pid: {mode}`, so its processes are not its own alone"
                return f"{need.title} cannot be made: the node '{node}' {obstacle}"
        return ""

    def repeat_hostnames(self) -> None:
        """Docker passes a sidecar's hostname on, and refuses a second. Podman does neither."""
        for name in self.sidecars:
            self.services[name]["hostname"] = self.services[sidecar_of(name)]["hostname"]

    def stamped(self, name: str, labels: dict[str, str]) -> Any:
        model = copy.deepcopy(self.model) | {"name": name}
        escaped = {key: value.replace("$", "$$") for key, value in labels.items()}
        for section in ("services", "networks", "volumes"):
            for thing in model[section].values():
                thing["labels"] = (thing.get("labels") or {}) | escaped
        return model

    def _isolate(self) -> None:
        """Drops whatever would collide with another run, or with the user's own stack."""
        where = self._target.where.at("compose")
        for noun, things in (("network", self._networks), ("volume", self._volumes)):
            for name in things:
                things[name] = things[name] or {}
                things[name].pop("name", None)
                if things[name].get("external"):
                    message = f"the {noun} '{name}' is external, and a run touches only its own"
                    self._problems.add(where, f"{message}; override it in a second Compose file")
        for name, service in self.services.items():
            service.pop("ports", None)
            service.pop("profiles", None)
            if alias := service.pop("container_name", None):
                _add_alias(service, alias)
            for link in service.pop("links", []):
                linked, _, alias = link.partition(":")
                if alias and linked in self.services:
                    _add_alias(self.services[linked], alias)
            if "provider" in service:
                self._problems.add(where, f"the service '{name}' has a `provider`, not a container")
            if name.startswith("schedchaos-") or name in map(sidecar_of, self._target.nodes):
                self._problems.add(where, f"the service name '{name}' is one that we need")

    def _expand_replicas(self, needs: Needs) -> None:
        """Makes `worker-1`, `worker-2` and so on, since a sidecar serves one container."""
        for name, service in list(self.services.items()):
            count = _replicas(service)
            replicas = [f"{name}-{number}" for number in range(1, count + 1)]
            if name in self._target.nodes and count != 1:
                listed = f"list them as {replicas[0]} to {replicas[-1]}" if count else "none runs"
                where = self._target.where.key_at("nodes", name)
                self._problems.add(where, f"the service '{name}' has {count} replicas; {listed}")
            elif set(replicas) & (self._target.nodes.keys() - self.services.keys()) or (
                needs.services and count > 1 and self.services.keys().isdisjoint(replicas)
            ):
                del self.services[name]
                service.pop("scale", None)
                (service.get("deploy") or {}).pop("replicas", None)
                _add_alias(service, name)
                self._expanded |= dict.fromkeys(replicas, name)
                self.declared |= dict.fromkeys(replicas, self.declared[name])
                self.services |= {replica: copy.deepcopy(service) for replica in replicas}
                for other in self.services.values():
                    if name in (awaited := other.get("depends_on", {})):
                        awaited |= dict.fromkeys(replicas, awaited.pop(name))

    def _keep_container_names(self) -> None:
        """Compose lets a container be found as PROJECT-service-N, and a run has another project."""
        project = self.model.get("name")
        for name, service in self.services.items():
            if project and _replicas(service) == 1:
                number = "" if name in self._expanded else "-1"
                _add_alias(service, f"{project}-{name}{number}")

    def _refuse(self, needs: Needs) -> None:
        target, problems = self._target, self._problems
        link_faults = [fault for fault in needs.faults if isinstance(fault, LinkFault)]
        for number, end in enumerate(target.direct):
            if (name := direct_ports(end)[0]) not in self.declared:
                where = target.where.at("direct", number)
                problems.add(where, unknown("Compose service", name, self.services))
        for need in needs.each:
            if why := self.refusal(need):
                problems.add(need.step.where.key_at(), why)
        for node, spec in target.nodes.items():
            where = target.where.key_at("nodes", node)
            if (service := self.services.get(node)) is None:
                problems.add(where, unknown("Compose service", node, self.services))
                continue
            if TOXIPROXY_PORT in spec.ports.values():
                problems.add(where, f"port {TOXIPROXY_PORT} is taken by the node's Toxiproxy")
            mode = service.get("network_mode")
            if mode and mode != "host":
                problems.add(where, f"a node cannot have `network_mode: {mode}`")
            networks = service.get("networks") or {}
            ipv6 = [name for name in networks if self._networks[name].get("enable_ipv6")]
            obstacle = f"has `network_mode: {mode}`" if mode else f"is on the IPv6 network {ipv6}"
            if not (mode or ipv6):
                continue
            for fault in link_faults:
                if node in might_hit(fault.nodes, target) + might_face(fault, target):
                    message = f"{fault.KIND} cannot be made: the node '{node}' {obstacle}"
                    problems.add(fault.where.key_at(), message)

    def _helper(self, folder: str = "sidecar") -> Service:
        images = {"BASE": "SCHEDCHAOS_BOOKWORM_IMAGE", "TOXIPROXY": "SCHEDCHAOS_TOXIPROXY_IMAGE"}
        build: dict[str, Any] = {
            "context": str(bundled.ROOT / "compose" / folder).replace("$", "$$"),
            "args": {arg: self._env[name] for arg, name in images.items() if name in self._env},
        }
        if self._has_relays and folder == "sidecar":
            build["args"]["PYTHON"] = "python3"
        # Some builders refuse the host's network, and only a site with no registry needs it.
        default = "host" if self._env.get(images["BASE"]) else ""
        if network := self._env.get("SCHEDCHAOS_BUILD_NETWORK") or default:
            build["network"] = network
        return {"build": build, "logging": {"driver": "none"}}

    def _adopt(self, node: str, gateway: Service) -> None:
        service = self.services[node]
        # A restart policy would hide a crash.
        service["restart"] = "no"
        (service.get("deploy") or {}).pop("restart_policy", None)
        service.setdefault("logging", {"driver": "json-file", "options": {"max-size": "10m"}})
        if self._target.ledger:
            service.setdefault("volumes", []).append(_mount(_LEDGER, LEDGER_FOLDER))
        if not service.get("network_mode"):
            self._add_sidecar(node, list(self._target.nodes[node].ports.values()), gateway)

    def _cuttable_services(self) -> list[str]:
        ours = {*self._target.nodes, *map(sidecar_of, self.sidecars)}
        finished_by_then = {
            name
            for service in self.services.values()
            for name, need in service.get("depends_on", {}).items()
            if need.get("condition") == "service_completed_successfully"
        }
        return [
            name
            for name, service in self.services.items()
            if name not in ours | finished_by_then
            and sidecar_of(name) not in self.services
            and not service.get("network_mode")
            and _replicas(service) == 1
        ]

    def _add_sidecar(self, node: str, ports: list[int], gateway: Service) -> None:
        service = self.services[node]
        sidecar: Service = self._helper() | {"hostname": node, "cap_add": ["NET_ADMIN"]}
        sidecar |= {key: service.pop(key) for key in _MOVES_TO_SIDECAR if key in service}
        sysctls = service.get("sysctls", {})
        sidecar["sysctls"] = {key: sysctls.pop(key) for key in list(sysctls) if key[:4] == "net."}
        _add_alias(sidecar, node)
        _add_alias(sidecar, str(sidecar["hostname"]))
        for other in self.services.values():
            if other is service or other.get("network_mode") == f"service:{node}":
                other["network_mode"] = f"service:{sidecar_of(node)}"
        self.services[sidecar_of(node)] = sidecar
        self.sidecars.append(node)
        for network, settings in sidecar["networks"].items():
            if "ipv4_address" not in settings:
                settings |= self._spare_address(network, gateway)
            if network not in gateway["networks"]:
                gateway["networks"][network] = self._spare_address(network, gateway)
        for port in (TOXIPROXY_PORT, *ports):
            self.forwards.setdefault((node, port), _FIRST_FORWARD + len(self.forwards))

    def _spare_address(self, network: str, gateway: Service) -> dict[str, str]:
        """Where addresses are fixed, the first free one may be meant for a later service."""
        taken = {
            (service.get("networks", {}).get(network) or {}).get("ipv4_address")
            for service in (*self.services.values(), gateway)
        }
        for pool in (self._networks[network].get("ipam") or {}).get("config") or []:
            subnet = ipaddress.ip_network(pool.get("subnet", "::/0"), strict=False)
            if subnet.version == 4:
                taken.add(pool.get("gateway"))
                from_top = (str(subnet[-offset]) for offset in range(2, subnet.num_addresses))
                if spare := next((each for each in from_top if each not in taken), None):
                    return {"ipv4_address": spare}
        return {}

    def _bound_disk(self, node: str, path: str, where: Where, gateway: Service) -> None:
        """Puts the path on a small volume in memory, so that the host's disk never fills."""
        mounts = self.services[node].setdefault("volumes", [])
        above = [each for each in mounts if PurePosixPath(path).is_relative_to(each["target"])]
        mount = max(above, key=lambda each: len(each["target"]), default=None)
        if mount is None:
            mounts.append(mount := _mount(None, path))
        if mount["type"] != "volume":
            message = f"{path} of {node} is on a {mount['type']} mount; use a named volume"
            self._problems.add(where.at("path"), message)
            return
        volume = mount["source"] = mount.get("source") or f"schedchaos-disk-{len(self.disks)}"
        options = {"type": "tmpfs", "device": "tmpfs", "o": f"size={DISK_MIB}m"}
        self._volumes[volume] = {"driver_opts": options}
        folder = f"/disks/{volume}"
        self.disks[node, path] = Disk(mount["target"], folder)
        # The gateway's mount keeps the contents while the node is down.
        kept = _mount(volume, folder) | {"volume": {"nocopy": True}}
        if kept not in gateway["volumes"]:
            gateway["volumes"].append(kept)

    def _add_clocks(self, nodes: list[str]) -> None:
        holder: Service = self._helper("clock") | {"network_mode": "none", "volumes": []}
        # Every node has the library, since a job may bring its submitter's environment along.
        self.with_clocks = list(dict.fromkeys([*self._target.nodes, *nodes]))
        for node in self.with_clocks:
            service, volume = self.services[node], f"{clocks.CLOCKS}-{node}"
            self._volumes[volume] = {}
            holder["volumes"].append(_mount(volume, f"/clocks/{node}"))
            mount = _mount(volume, clocks.FOLDER) | {"read_only": True}
            service.setdefault("volumes", []).append(mount)
            if node in nodes:
                env = service["environment"] = service.get("environment") or {}
                own = self.own_preloads[node] = env.get("LD_PRELOAD") or ""
                env["LD_PRELOAD"] = f"{own} {clocks.PRELOAD}".strip()
        self.services[clocks.CLOCKS] = holder

    def _add_gateway(self, gateway: Service) -> None:
        if not gateway["networks"]:
            del gateway["networks"]
            gateway["network_mode"] = "none"
        if self._target.ledger:
            self._volumes[_LEDGER] = {}
            gateway["volumes"].append(_mount(_LEDGER, LEDGER_FOLDER))
        self.services[GATEWAY] = gateway


def _replicas(service: Service) -> int:
    return int(service.get("scale", (service.get("deploy") or {}).get("replicas", 1)))


def _mount(volume: str | None, folder: str) -> dict[str, Any]:
    return {"type": "volume", "source": volume, "target": folder}


def _add_alias(service: Service, alias: str) -> None:
    networks = service.get("networks", {})
    for name in networks:
        networks[name] = networks[name] or {}
        if alias not in (aliases := networks[name].setdefault("aliases", [])):
            aliases.append(alias)
