"""The links between nodes: nftables for cuts, Toxiproxy for the rest."""

import re
import shlex
import threading
import time
from collections import Counter
from collections.abc import Iterable

from chaos.clock import REAL
from chaos.cluster.base import HEALTHY, ClusterError, Link, Pair
from chaos.cluster.compose import ruleset
from chaos.cluster.compose.ruleset import PROBE_PORT, Peer, Redirect
from chaos.cluster.compose.shell import Shells
from chaos.cluster.compose.toxiproxy import Toxiproxy

_FIRST_PROXY = 29_000
_LOOPBACK = ("127.", "[::1]", "[::ffff:127.")
_COUNTER = re.compile(r"counter (\w+) \{\s*packets (\d+)")


class Sidecar:
    def __init__(
        self, node: str, shell: Shells, proxy: Toxiproxy, addresses: dict[str, str], ports: set[int]
    ) -> None:
        self.node, self.shell, self.proxy = node, shell, proxy
        self.addresses, self.ports = addresses, ports
        self.peers: dict[str, Peer] = {}
        self.redirects: list[Redirect] = []
        self.broken: Counter[str] = Counter()
        """For each peer, the open connections that a reset has destroyed."""
        self.rules = ""

    def nft(self, rules: str) -> None:
        self.shell.script(f"printf '%s\\n' {shlex.quote(rules)} | nft -f -")

    def counters(self) -> dict[str, int]:
        text = self.shell.script("nft list counters table inet chaos")
        return {name: int(packets) for name, packets in _COUNTER.findall(text)}

    def listening(self) -> set[int]:
        ends = [row.split()[3] for row in self.shell.script("ss -Hltn").splitlines()]
        return {int(end.rpartition(":")[2]) for end in ends if not end.startswith(_LOOPBACK)}

    def proxies_to(self, peer: str) -> list[str]:
        return [str(each.via) for each in self.redirects if each.peer.name == peer]

    def add_redirects(self, peer: Peer, ports: set[int]) -> None:
        for address in peer.addresses:
            for port in sorted(ports):
                via = _FIRST_PROXY + len(self.redirects)
                self.redirects.append(Redirect(peer, address, port, via))

    def traffic(self, *, proxied: bool) -> dict[str, int]:
        counters = self.counters()
        if proxied:
            return {name: counters[f"proxied{peer.number}"] for name, peer in self.peers.items()}
        return {
            name: counters[f"met{peer.number}"] + self.broken[name]
            for name, peer in self.peers.items()
        }

    def reset_connections(self, peer: str, condition: str) -> None:
        """Best effort: some kernels cannot destroy sockets, and TCP then recovers by itself."""
        for address in self.peers[peer].addresses:
            destroyed = self.shell.script(f"ss -KHtn dst {address} {condition} 2>/dev/null; true")
            self.broken[peer] += destroyed.count("ESTAB")

    def reset_backed_off(self, peer: str) -> None:
        for address in self.peers[peer].addresses:
            self.shell.script(
                f"ss -HtniO dst {address} | while read -r state _ _ from to info; do "
                'case "$state $info" in SYN-SENT*|*backoff:*) ss -KHtn src "$from" dst "$to";; '
                "esac; done >/dev/null 2>&1; true"
            )


class Network:
    def __init__(self, sidecars: list[Sidecar], *, proxied: bool, toxics: bool) -> None:
        self._sidecars = {sidecar.node: sidecar for sidecar in sidecars}
        self._links: dict[Pair, Link] = {}
        self._listening: dict[str, set[int]] = {node: set() for node in self._sidecars}
        self._started: dict[str, float] = {}
        self._lock = threading.RLock()
        self._proxied, self._toxics = proxied, toxics
        for sidecar in sidecars:
            for number, other in enumerate(sidecars):
                shared = [
                    other.addresses[name] for name in other.addresses if name in sidecar.addresses
                ]
                if other is not sidecar and shared:
                    peer = sidecar.peers[other.node] = Peer(other.node, number, shared)
                    if proxied:
                        sidecar.add_redirects(peer, other.ports)
        REAL.side_by_side(self._prepare, sidecars)

    def _prepare(self, sidecar: Sidecar) -> None:
        sidecar.proxy.populate(
            {
                str(each.via): (f"127.0.0.1:{each.via}", f"{each.address}:{each.port}")
                for each in sidecar.redirects
            }
        )
        if self._toxics:
            for redirect in sidecar.redirects:
                sidecar.proxy.add_idle_toxics(str(redirect.via))
        sidecar.rules = self._rules(sidecar)
        sidecar.nft(f"{ruleset.table(list(sidecar.peers.values()))}\n{sidecar.rules}")

    def _rules(self, sidecar: Sidecar) -> str:
        peers = list(sidecar.peers.values())
        return ruleset.chains(sidecar.node, peers, sidecar.redirects, self._links, self._listening)

    def _sync(self) -> None:
        for sidecar in self._sidecars.values():
            if (rules := self._rules(sidecar)) != sidecar.rules:
                sidecar.nft(rules)
                sidecar.rules = rules

    def check(self) -> None:
        """Side by side, or on a busy machine many slow answers add up to one long stall."""
        REAL.side_by_side(lambda sidecar: sidecar.proxy.shapes(), self._sidecars.values())

    def linked(self, pair: Pair) -> bool:
        return pair[0] in self._sidecars and pair[1] in self._sidecars[pair[0]].peers

    def node_changed(self, node: str, up: bool) -> None:
        if up:
            self._started[node] = time.monotonic()
        elif node in self._sidecars:
            self._started.pop(node, None)
            self._set_listening(node, set())

    def follow_listeners(self, closing: threading.Event) -> None:
        """Proxies a port only while its node listens on it. Runs until `closing`."""
        looked: dict[str, float] = {}
        while self._proxied and not closing.wait(0.05):
            for node, started in list(self._started.items()):
                now, sidecar = time.monotonic(), self._sidecars.get(node)
                if sidecar is None:
                    continue
                booting = now - started < 15 and self._listening[node] != sidecar.ports
                if booting or now - looked.get(node, 0) > 1:
                    looked[node] = now
                    self._set_listening(node, sidecar.listening() & sidecar.ports)

    def _set_listening(self, node: str, ports: set[int]) -> None:
        with self._lock:
            if self._listening[node] != (ports := ports if node in self._started else set()):
                self._listening[node] = ports
                self._sync()

    def set_links(self, links: dict[Pair, Link]) -> None:
        with self._lock:
            earlier, self._links = self._links, dict(links)
            self._sync()
            for pair in earlier | links:
                self._change(pair, earlier.get(pair, HEALTHY), links.get(pair, HEALTHY))

    def _change(self, pair: Pair, before: Link, after: Link) -> None:
        opener, listener = (self._sidecars[node] for node in pair)
        if before.cut == "drop" and not after.cut:
            # TCP's backoff would otherwise stretch the fault by up to a minute.
            opener.reset_backed_off(listener.node)
            listener.reset_backed_off(opener.node)
        if after.cut == "reset" and before.cut != "reset":
            if ports := " or ".join(f"dport = :{port}" for port in listener.listening()):
                opener.reset_connections(listener.node, f"'( {ports} )'")
            for proxy in opener.proxies_to(listener.node):
                opener.proxy.close_connections(proxy)
        for proxy in opener.proxies_to(listener.node):
            opener.proxy.shape(proxy, before, after)

    def measure(self, pairs: Iterable[Pair]) -> dict[Pair, Link]:
        with self._lock:
            pairs = list(pairs)
            passes = self._probe(pairs)
            openers = {opener for opener, _ in pairs}
            shapes = {node: self._sidecars[node].proxy.shapes() for node in openers}
            measured = {}
            for pair in pairs:
                proxies = self._sidecars[pair[0]].proxies_to(pair[1])
                cut = None if passes[pair] else self._links.get(pair, HEALTHY).cut or "drop"
                # A pair with no declared port has no proxy to ask; `traffic` speaks for it.
                found = [shapes[pair[0]][name] for name in proxies] or [
                    self._links.get(pair, HEALTHY)
                ]
                measured[pair] = min(found, key=lambda link: link[1:])._replace(cut=cut)
            return measured

    def _probe(self, pairs: list[Pair]) -> dict[Pair, bool]:
        """Whether a datagram that reaches the peer gets past its faults."""
        listeners = {listener for _, listener in pairs}
        before = {node: self._sidecars[node].counters() for node in listeners}
        passes: dict[Pair, bool] = {}
        deadline = time.monotonic() + 5
        while waiting := [pair for pair in pairs if pair not in passes]:
            if time.monotonic() > deadline:
                raise ClusterError(f"no probe from {waiting[0][0]} reaches {waiting[0][1]}")
            for opener, listener in waiting:
                sidecar = self._sidecars[opener]
                address = sidecar.peers[listener].addresses[0]
                sidecar.shell.script(f"bash -c 'echo >/dev/udp/{address}/{PROBE_PORT}'")
            after = {
                node: self._sidecars[node].counters() for node in {each[1] for each in waiting}
            }
            for opener, listener in waiting:
                number = self._sidecars[listener].peers[opener].number
                seen, passed = (
                    after[listener][name] - before[listener][name]
                    for name in (f"seen{number}", f"passed{number}")
                )
                if seen:
                    passes[opener, listener] = passed > 0
        return passes

    def traffic(self, pairs: list[Pair], *, proxied: bool) -> dict[Pair, int]:
        def read(opener: str) -> dict[Pair, int]:
            counts = self._sidecars[opener].traffic(proxied=proxied)
            return {(opener, peer): count for peer, count in counts.items()}

        readings = REAL.side_by_side(read, {pair[0] for pair in pairs if self.linked(pair)})
        found = {pair: count for reading in readings for pair, count in reading.items()}
        return {pair: found.get(pair, 0) for pair in pairs}
