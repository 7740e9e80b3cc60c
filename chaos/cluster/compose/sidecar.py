"""A sidecar holds a node's network, its rules, its Toxiproxy and its relay."""

import re
import shlex
from collections import Counter
from itertools import count, product

from chaos.cluster.compose import backoff
from chaos.cluster.compose.ports import Ports
from chaos.cluster.compose.ruleset import PROBE_PORT, Peer, Redirect, loss_below
from chaos.cluster.compose.shell import Shells
from chaos.cluster.compose.toxiproxy import Toxiproxy
from chaos.cluster.relays import Relay

_FIRST_PROXY = 29_000
_LOOPBACK = ("127.", "[::1]", "[::ffff:127.")
_COUNTER = re.compile(r"counter (\w+) \{\s*packets (\d+)")
_LOSS = re.compile(r'< (\d+) counter name "?(\w+)')
_ELEMENT = re.compile(r"([\d.]+) \. (\d+)(?:[^,}]* packets (\d+))?")


class Sidecar:
    def __init__(
        self, node: str, shell: Shells, proxy: Toxiproxy, addresses: dict[str, str], ports: Ports
    ) -> None:
        self.node, self.shell, self.proxy = node, shell, proxy
        self.addresses, self.ports = addresses, ports
        self.peers: dict[str, Peer] = {}
        self._free_ports = (port for port in count(_FIRST_PROXY) if port not in ports.known)
        self.redirects: list[Redirect] = []
        self.relay: Relay | None = None
        self.relayed: list[Redirect] = []
        self.broken: Counter[str] = Counter()
        """For each peer, this counts the open connections that a reset has destroyed."""
        self.rules = ""

    def nft(self, rules: str) -> None:
        self.shell.script(f"printf '%s\\n' {shlex.quote(rules)} | nft -f -")

    def counters(self) -> dict[str, int]:
        text = self.shell.script("nft list counters table inet chaos")
        return {name: int(packets) for name, packets in _COUNTER.findall(text)}

    def losses(self) -> dict[str, float]:
        """Returns the shares that the kernel is dropping, by the names of their counters."""
        text = self.shell.script("nft list chain inet chaos losses")
        return {name: loss_below(int(threshold)) for threshold, name in _LOSS.findall(text)}

    def listening(self) -> set[int]:
        ends = [row.split()[3] for row in self.shell.script("ss -Hltn").splitlines()]
        ports = {int(end.rpartition(":")[2]) for end in ends if not end.startswith(_LOOPBACK)}
        return ports - {PROBE_PORT}

    def unproxied(self) -> Counter[tuple[str, int]]:
        """Counts, by peer and port, the packets of connections that went round Toxiproxy."""
        return self._elements("unproxied")

    def losing_answers(self) -> set[tuple[str, int]]:
        """Returns the peers' ports on which a client half-closed, and Toxiproxy lost the answer."""
        waiting = self._elements("waiting").keys()
        return waiting & self._elements("late").keys() if waiting else set()

    def _elements(self, name: str) -> Counter[tuple[str, int]]:
        owners = {each: peer.name for peer in self.peers.values() for each in peer.addresses}
        text = self.shell.script(f"nft -n list set inet chaos {name}")
        found: Counter[tuple[str, int]] = Counter()
        for address, port, packets in _ELEMENT.findall(text):
            found[owners[address], int(port)] += int(packets or 1)
        return found

    def proxies_to(self, peer: str) -> list[str]:
        return [str(each.via) for each in self.redirects if each.peer.name == peer]

    def add_redirects(self, peer: Peer, ports: set[int]) -> list[Redirect]:
        self.redirects += (new := self._new_redirects(peer, ports))
        return new

    def relay_to(self, peer: Peer, ports: set[int]) -> None:
        assert self.relay
        for each in self._new_redirects(peer, ports):
            self.relay.route((self.node, peer.name), each.via, (each.address, each.port))
            self.relayed.append(each)

    def _new_redirects(self, peer: Peer, ports: set[int]) -> list[Redirect]:
        ends = product(peer.addresses, sorted(ports))
        return [Redirect(peer, address, port, next(self._free_ports)) for address, port in ends]

    def traffic(self, *, proxied: bool) -> dict[str, int]:
        counters = self.counters()
        if proxied:
            return {name: counters[f"proxied{peer.number}"] for name, peer in self.peers.items()}
        return {
            name: counters[f"met{peer.number}"] + self.broken[name]
            for name, peer in self.peers.items()
        }

    def reset_connections(self, peer: str, condition: str) -> None:
        """Resets what it can. Some kernels cannot destroy sockets, and TCP then recovers alone."""
        for address in self.peers[peer].addresses:
            destroyed = self.shell.script(f"ss -KHtn dst {address} {condition} 2>/dev/null; true")
            self.broken[peer] += destroyed.count("ESTAB")

    def backoff(self, peers: list[str]) -> float:
        addresses = {each for peer in peers for each in self.peers[peer].addresses}
        return backoff.measured(self.shell.script(backoff.LIST_TIMERS), addresses)
