"""This module writes the nftables rules of one sidecar, as text."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from chaos.cluster.base import HEALTHY, Link, Pair
from chaos.cluster.compose.ports import Ports

TOXIPROXY_UID, RELAY_UID = 8474, 8475
PROBE_PORT = 8474
_LOSS_STEPS = 10_000
_RANDOM_VALUES = 2**32
_CLOSED_PORT = 1
_LONGEST_HEADERS = 120
_ENDS = "ct original ip daddr . ct original proto-dst"
"""This is the listening end of a packet's connection."""
_UPSTREAM, _UPSTREAM_CLOSED, _ASKING, _IGNORED, _CLIENT_CLOSED, _HELD, _TOLD = range(1, 8)
"""These mark connections. The first two are for those that Toxiproxy opens."""


class Peer(NamedTuple):
    name: str
    number: int
    addresses: list[str]
    """The addresses are on the networks that the peer shares with the sidecar's node."""

    @property
    def source(self) -> str:
        return f"ip saddr {{ {', '.join(self.addresses)} }}"


class Redirect(NamedTuple):
    """A redirect leads from a peer's port to the local one of the proxy or the relay."""

    peer: Peer
    address: str
    port: int
    via: int


def table(peers: list[Peer]) -> str:
    """A UDP probe is counted on both sides of the faults, which proves a cut with no waiting."""
    probe = f"udp dport {PROBE_PORT} counter name"
    kinds = ("seen", "passed", "met", "proxied", "lost_in", "lost_out")
    counters = [f"{kind}{peer.number}" for peer in peers for kind in kinds]
    return "\n".join(
        [
            "table inet chaos {",
            *(f"counter {name} {{}}" for name in counters),
            "chain faults {}",
            "chain losses {}",
            "chain via {}",
            "chain relayed {}",
            *_traffic_chains(peers),
            *_half_close_chains(),
            "chain rx {",
            # On input, because a drop on output makes UDP sends fail.
            "type filter hook input priority -10;",
            "ct state new counter",  # Turns on connection tracking before any fault needs it.
            *(f"{peer.source} {probe} seen{peer.number}" for peer in peers),
            "jump traffic",
            "jump faults",
            *(f"{peer.source} {probe} passed{peer.number} drop" for peer in peers),
            "jump losses",  # After the probe, which would take a loss for a cut.
            "}",
            "chain tx {",
            "type nat hook output priority -100;",
            f"meta skuid {TOXIPROXY_UID} ct mark set {_UPSTREAM} return",
            # The relay passes any close on as a half-close, so only the node's own closes count.
            f"meta skuid {RELAY_UID} ct mark set {_IGNORED} goto via",
            "jump relayed",
            "jump via",
            "}",
            "}",
        ]
    )


def _traffic_chains(peers: list[Peer]) -> Iterator[str]:
    """These chains count the packets, both ways, of the connections that this node opened."""
    yield _set("unproxied", "1h")
    yield "chain tally {"
    for peer in peers:
        opened = f"ct original ip daddr {{ {', '.join(peer.addresses)} }}"
        to_proxy = f"meta l4proto tcp ct status dnat ct reply proto-src != {_CLOSED_PORT}"
        yield f"{opened} counter name met{peer.number}"
        yield f"{opened} {to_proxy} counter name proxied{peer.number}"
        direct = "tcp flags & syn == 0 ct mark 0 ct status & dnat == 0"
        yield f"{opened} {direct} update @unproxied {{ {_ENDS} counter }}"
    yield from (
        "}",
        "chain traffic {",
        f"udp dport {PROBE_PORT} return",
        "meta l4proto != tcp ct state new,established goto tally",
        # Attempts and data, but no bare ACK, FIN, RST or keepalive.
        "tcp flags & (syn | ack) == syn goto tally",
        "tcp flags & psh == psh goto tally",
        f"meta l4proto tcp ip length > {_LONGEST_HEADERS} goto tally",
        "}",
        "chain sent {",
        "type filter hook output priority 0;",
        "jump traffic",
        "}",
    )


def _set(name: str, timeout: str) -> str:
    kind = "type ipv4_addr . inet_service; flags dynamic,timeout; size 4096"
    return f"set {name} {{ {kind}; timeout {timeout}; }}"


def _half_close_chains() -> Iterator[str]:
    """These note the ports on which Toxiproxy loses answers, taking a half-close for a close.

    That has two signs. The peer sends data after Toxiproxy has hung up on it. And a client whose
    last data has had no answer closes, but still holds its socket when Toxiproxy's FIN comes; one
    that gave up does not. That FIN is dropped once, to let a close in two steps take the second.
    """
    fin, data = "tcp flags & fin == fin", "tcp flags & psh == psh"
    client, proxy = "ct status dnat ct direction original", "ct status dnat ct direction reply"
    opened = "meta l4proto tcp meta nfproto ipv4"
    yield from (
        _set("late", "5s"),
        _set("waiting", "1m"),
        "chain closes_out {",
        "type filter hook output priority 1;",
        f"{fin} ct mark {_UPSTREAM} ct mark set {_UPSTREAM_CLOSED}",
        f"{data} {client} ct mark 0 ct mark set {_ASKING}",
        f"{data} {proxy} ct mark {_ASKING} ct mark set 0",
        f"{fin} {client} ct mark {_ASKING} ct mark set {_CLIENT_CLOSED}",
        f"{fin} ct status dnat ct mark {{ 0, {_ASKING} }} ct mark set {_IGNORED}",
        # Only a socket that a process holds has an owner.
        f"{opened} {client} ct mark {_TOLD} meta skuid >= 0 update @waiting {{ {_ENDS} }}",
        "}",
        "chain closes_in {",
        "type filter hook input priority -5;",
        f"{opened} ct mark {_UPSTREAM_CLOSED} {data} update @late {{ {_ENDS} }}",
        f"{fin} {proxy} ct mark {_HELD} ct mark set {_TOLD}",
        f"{fin} {proxy} ct mark {_CLIENT_CLOSED} ct mark set {_HELD} drop",
        "}",
    )


def chains(
    node: str,
    peers: list[Peer],
    redirects: list[Redirect],
    relayed: list[Redirect],
    links: dict[Pair, Link],
    ports: Mapping[str, Ports],
) -> str:
    """Replaces the chains that change, in one transaction."""

    def carrying(chosen: list[Redirect]) -> list[str]:
        return [
            rule
            for each in chosen
            for rule in _via(
                each, links.get((node, each.peer.name), HEALTHY), ports[each.peer.name]
            )
        ]

    rules = {
        "faults": [rule for peer in peers for rule in _faults(node, peer, links)],
        "losses": [rule for peer in peers for rule in _losses(node, peer, links)],
        "via": carrying(redirects),
        "relayed": carrying(relayed),
    }
    lines = [f"flush chain inet chaos {chain}" for chain in rules]
    lines += [f"add rule inet chaos {chain} {rule}" for chain in rules for rule in rules[chain]]
    return "\n".join(lines)


def _faults(node: str, peer: Peer, links: dict[Pair, Link]) -> Iterator[str]:
    inward = links.get((peer.name, node), HEALTHY).cut
    outward = links.get((node, peer.name), HEALTHY).cut
    if inward == outward == "drop":
        yield f"{peer.source} drop"
        return
    if inward == "reset":
        yield f"{peer.source} ct direction original meta l4proto tcp reject with tcp reset"
    if inward:
        yield f"{peer.source} ct direction original drop"
    if outward == "drop":
        yield f"{peer.source} ct direction reply drop"


def _losses(node: str, peer: Peer, links: dict[Pair, Link]) -> Iterator[str]:
    """Each end drops what it receives: `in` on the peer's connections, `out` on its own."""
    ways = ("in", "original", (peer.name, node)), ("out", "reply", (node, peer.name))
    for name, direction, pair in ways:
        if loss := links.get(pair, HEALTHY).loss:
            # Unlike `numgen`, which some kernels lack, this is in the core of nftables.
            chance = f"meta random < {_threshold(loss)}"
            counter = f"counter name lost_{name}{peer.number}"
            yield f"{peer.source} ct direction {direction} {chance} {counter} drop"


def _threshold(loss: float) -> int:
    return min(round(loss * _LOSS_STEPS), _LOSS_STEPS - 1) * _RANDOM_VALUES // _LOSS_STEPS


def loss_below(threshold: int) -> float:
    """Returns the share that a rule drops, from the number in it."""
    return round(threshold / _RANDOM_VALUES * _LOSS_STEPS) / _LOSS_STEPS


def _via(redirect: Redirect, link: Link, ports: Ports) -> Iterator[str]:
    # Under a reset a connection goes direct, and so fails as a direct one does.
    if redirect.port not in ports.carried or link.cut == "reset":
        return
    attempt = f"ip daddr {redirect.address} tcp dport {redirect.port}"
    if link.cut:
        # A SYN that went direct would keep its connection off the proxy after the heal.
        yield f"{attempt} counter name met{redirect.peer.number} drop"
        return
    # Toxiproxy accepts before it dials, which would make a dead peer look alive. Going direct
    # instead would let the first connections to a starting peer escape every later toxic.
    port = redirect.via if redirect.port in ports.listening else _CLOSED_PORT
    yield f"{attempt} redirect to :{port}"
