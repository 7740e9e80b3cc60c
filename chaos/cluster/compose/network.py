"""The links between nodes use nftables for cuts, and Toxiproxy for the rest."""

import threading
import time
from collections.abc import Iterable

from chaos.clock import REAL
from chaos.cluster.base import HEALTHY, Bypass, ClusterError, Link, Pair
from chaos.cluster.compose import backoff, ruleset
from chaos.cluster.compose.relaying import start_relay
from chaos.cluster.compose.ruleset import PROBE_PORT, Peer, Redirect
from chaos.cluster.compose.sidecar import Sidecar
from chaos.cluster.needs import Needs
from chaos.cluster.relays import Relays

_TICK = 0.05


class Network:
    def __init__(self, sidecars: list[Sidecar], needs: Needs) -> None:
        self._sidecars = {sidecar.node: sidecar for sidecar in sidecars}
        self._links: dict[Pair, Link] = {}
        self._lossy: set[str] = set()
        """These nodes have had a loss. Each read of a sidecar makes a fault's proof later."""
        self._dropping_since: dict[Pair, float] = {}
        """Each pair last began to drop packets at its time."""
        self._started: dict[str, float] = {}
        self._lock = threading.RLock()
        self._needs, self._proxied, self._toxics = needs, needs.proxy, needs.shaping
        self._finds_ports = needs.shaping or needs.relay
        self.relays = Relays()
        for sidecar in sidecars:
            for number, other in enumerate(sidecars):
                shared = [
                    other.addresses[name] for name in other.addresses if name in sidecar.addresses
                ]
                if other is not sidecar and shared:
                    peer = sidecar.peers[other.node] = Peer(other.node, number, shared)
                    if needs.proxy:
                        sidecar.add_redirects(peer, other.ports.carried)
        REAL.side_by_side(self._prepare, sidecars)

    def _prepare(self, sidecar: Sidecar) -> None:
        self._open_proxies(sidecar, sidecar.redirects)
        if peers := [name for name in sidecar.peers if self._needs.relays((sidecar.node, name))]:
            sidecar.relay = start_relay(sidecar.node, sidecar.shell)
            self.relays.each.append(sidecar.relay)
            for name in peers:
                sidecar.relay_to(sidecar.peers[name], self._sidecars[name].ports.carried)
        sidecar.rules = self._rules(sidecar)
        sidecar.nft(f"{ruleset.table(list(sidecar.peers.values()))}\n{sidecar.rules}")

    def _open_proxies(self, sidecar: Sidecar, redirects: list[Redirect]) -> None:
        sidecar.proxy.populate(
            {
                str(each.via): (f"127.0.0.1:{each.via}", f"{each.address}:{each.port}")
                for each in redirects
            }
        )
        if self._toxics:
            for each in redirects:
                link = self._links.get((sidecar.node, each.peer.name), HEALTHY)
                sidecar.proxy.add_toxics(str(each.via), link)

    def _rules(self, sidecar: Sidecar) -> str:
        peers = list(sidecar.peers.values())
        ports = {name: each.ports for name, each in self._sidecars.items()}
        return ruleset.chains(
            sidecar.node, peers, sidecar.redirects, sidecar.relayed, self._links, ports
        )

    def _sync(self) -> None:
        for sidecar in self._sidecars.values():
            if (rules := self._rules(sidecar)) != sidecar.rules:
                sidecar.nft(rules)
                sidecar.rules = rules

    def check(self) -> None:
        """Asks side by side, or on a busy machine many slow answers add up to one long stall."""
        REAL.side_by_side(lambda sidecar: sidecar.proxy.shapes(), self._sidecars.values())
        self.relays.check()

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
        while (self._proxied or self._finds_ports) and not closing.wait(_TICK):
            for node, started in list(self._started.items()):
                now, sidecar = time.monotonic(), self._sidecars.get(node)
                if sidecar and now - looked.get(node, 0) >= self._pace(sidecar, now - started):
                    looked[node] = now
                    self._set_listening(node, sidecar.listening())

    def _pace(self, sidecar: Sidecar, age: float) -> float:
        """Until we see a port open, connections to it are refused or go round the proxy."""
        if sidecar.ports.are_all_open and not (self._finds_ports and age < 3):
            return 1
        return 0 if age < 15 else 0.25

    def _set_listening(self, node: str, listening: set[int]) -> None:
        ports = self._sidecars[node].ports
        with self._lock:
            if ports.listening == (listening := listening if node in self._started else set()):
                return
            if self._finds_ports and (new := ports.find(listening)):
                for opener in self._sidecars.values():
                    if (peer := opener.peers.get(node)) and self._proxied:
                        self._open_proxies(opener, opener.add_redirects(peer, new))
                    if peer and self._needs.relays((opener.node, node)):
                        opener.relay_to(peer, new)
            ports.listening = listening
            self._sync()

    def follow_half_closes(self, closing: threading.Event) -> None:
        """Raises ClusterError at a lost answer, since the nodes must not be blamed for it."""
        while self._proxied and not closing.wait(1):
            for opener in self._sidecars.values():
                for listener, port in opener.losing_answers():
                    with self._lock:
                        self._sidecars[listener].ports.direct.add(port)
                        self._sync()
                    # The logs then show whether the client does well without Toxiproxy.
                    closing.wait(1)
                    raise ClusterError(
                        f"Toxiproxy lost an answer from {listener}:{port}, as {opener.node} had "
                        f"shut down its sending side; give the target `direct: "
                        f"[{listener}:{port}]`, though that port can then not be slowed"
                    )

    def set_links(self, links: dict[Pair, Link]) -> None:
        with self._lock:
            earlier, self._links = self._links, dict(links)
            self._sync()
            for pair in earlier | links:
                self._change(pair, earlier.get(pair, HEALTHY), links.get(pair, HEALTHY))

    def _change(self, pair: Pair, before: Link, after: Link) -> None:
        opener, listener = (self._sidecars[node] for node in pair)
        if after.drops_packets and not before.drops_packets:
            self._dropping_since[pair] = time.monotonic()
        if after.cut == "reset" and before.cut != "reset":
            if ports := " or ".join(f"dport = :{port}" for port in listener.listening()):
                opener.reset_connections(listener.node, f"'( {ports} )'")
            for proxy in opener.proxies_to(listener.node):
                opener.proxy.close_connections(proxy)
        for proxy in opener.proxies_to(listener.node):
            opener.proxy.shape(proxy, before, after)

    def backoff(self, pairs: list[Pair]) -> float:
        """Either end of a connection may be the one that waits."""
        ends = {*pairs, *((listener, opener) for opener, listener in pairs)}

        def read(node: str) -> float:
            return self._sidecars[node].backoff([peer for near, peer in ends if near == node])

        try:
            return max(REAL.side_by_side(read, {node for node, _ in ends}), default=0.0)
        except (ClusterError, ValueError):
            now = time.monotonic()
            return backoff.at_most(now - min(self._dropping_since.get(x, now) for x in pairs))

    def measure(self, pairs: Iterable[Pair]) -> dict[Pair, Link]:
        with self._lock:
            pairs = list(pairs)
            passes = self._probe(pairs)
            openers = {opener for opener, _ in pairs}
            shapes = {node: self._sidecars[node].proxy.shapes() for node in openers}
            self._lossy |= {
                node for pair in pairs if self._links.get(pair, HEALTHY).loss for node in pair
            }
            losses = {node: self._sidecars[node].losses() for node in openers & self._lossy}
            measured = {}
            for pair in pairs:
                proxies = self._sidecars[pair[0]].proxies_to(pair[1])
                cut = None if passes[pair] else self._links.get(pair, HEALTHY).cut or "drop"
                # A pair with no known port has no proxy to ask; `traffic` speaks for it.
                found = [shapes[pair[0]][name] for name in proxies] or [
                    self._links.get(pair, HEALTHY)
                ]
                number = self._sidecars[pair[0]].peers[pair[1]].number
                loss = losses.get(pair[0], {}).get(f"lost_out{number}", 0)
                measured[pair] = min(found, key=lambda link: link[1:])._replace(cut=cut, loss=loss)
            return measured

    def _probe(self, pairs: list[Pair]) -> dict[Pair, bool]:
        """Tells whether a datagram that reaches the peer gets past its faults."""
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

    def lost(self, pairs: list[Pair]) -> int:
        nodes = list({node for pair in pairs for node in pair})
        readings = REAL.side_by_side(lambda node: self._sidecars[node].counters(), nodes)
        counters = dict(zip(nodes, readings, strict=True))
        return sum(
            counters[node][f"lost_{way}{self._sidecars[node].peers[peer].number}"]
            for opener, listener in pairs
            for node, peer, way in ((opener, listener, "out"), (listener, opener, "in"))
        )

    def bypasses(self, pairs: list[Pair]) -> dict[Bypass, int]:
        def read(opener: str) -> dict[Bypass, int]:
            return {
                Bypass(opener, listener, port, self._is_unlisted(listener, port)): packets
                for (listener, port), packets in self._sidecars[opener].unproxied().items()
                if (opener, listener) in pairs
            }

        readings = REAL.side_by_side(read, {pair[0] for pair in pairs if self.linked(pair)})
        return {bypass: count for reading in readings for bypass, count in reading.items()}

    def _is_unlisted(self, node: str, port: int) -> bool:
        ports = self._sidecars[node].ports
        return port not in ports.known and port not in ports.direct
