"""partition, latency and bandwidth. Overlapping ones are summed, so each can be undone alone."""

import math
import threading
from collections.abc import Iterable
from typing import Any

from chaos.cluster.base import HEALTHY, ClusterError, Link, Pair, Runtime
from chaos.faults.base import Action, Idle, Tools
from chaos.history.state import State
from chaos.spec import steps as s


def pairs_between(near: list[str], far: list[str], direction: str) -> list[Pair]:
    out = [(one, other) for one in near for other in far if one != other]
    into = [(other, one) for one, other in out]
    return list(dict.fromkeys({"out": out, "in": into, "both": out + into}[direction]))


def summed(links: Iterable[Link]) -> Link:
    """A silent cut hides a reset, delays add up, and the tightest limit wins."""
    links = list(links)
    cuts = {link.cut for link in links}
    return Link(
        "drop" if "drop" in cuts else "reset" if "reset" in cuts else None,
        sum(link.delay for link in links),
        sum(link.jitter for link in links),
        min((link.rate for link in links if link.rate), default=0),
    )


class Links:
    """Every link fault in force."""

    def __init__(self, cluster: Runtime) -> None:
        self._cluster = cluster
        self._shares: dict[object, dict[Pair, Link]] = {}
        self._lock = threading.Lock()

    def set(self, owner: object, pairs: list[Pair], link: Link) -> None:
        """Replaces one fault's share. Raises ClusterError unless the links then measure as told."""
        with self._lock:
            before = self._shares.pop(owner, {})
            if pairs:
                self._shares[owner] = dict.fromkeys(pairs, link)
            shares = self._shares.values()
            wanted = {
                pair: summed(share[pair] for share in shares if pair in share)
                for pair in {pair for share in shares for pair in share}
            }
            self._cluster.set_links(wanted)
            for pair, found in self._cluster.measure_links({*before, *pairs}).items():
                if not _same(found, wanted.get(pair, HEALTHY)):
                    raise ClusterError(f"the link from {pair[0]} to {pair[1]} measures as {found}")


def _same(one: Link, other: Link) -> bool:
    amounts = zip(one[1:], other[1:], strict=True)
    return one.cut == other.cut and all(math.isclose(a, b, abs_tol=0.002) for a, b in amounts)


class LinkAction(Action):
    EXCLUSIVE = False

    def __init__(self, step: Any, nodes: list[str], others: list[str], tools: Tools) -> None:
        super().__init__(step, nodes, others, tools)
        self._link = _shape(step)
        self.pairs = self._all_pairs = self._pairs(nodes)
        self._traffic_before = 0

    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        # A node that is down may be meant to come back into the fault.
        return True

    def _pairs(self, nodes: list[str]) -> list[Pair]:
        pairs = pairs_between(nodes, self.others, self.step.direction or "both")
        return list(filter(self.cluster.linked, pairs))

    def apply(self) -> None:
        # Counting takes time, so it comes second, unless making the fault is itself the effect.
        if breaks_connections := self._link.cut == "reset":
            self._traffic_before = self._traffic()
        self._set()
        if not breaks_connections:
            self._traffic_before = self._traffic()

    def prove(self) -> None:
        """Comes at the fault's end: it must still be there, and have met the nodes' traffic."""
        self._set()
        if self._traffic() == self._traffic_before:
            raise Idle

    def was_ever_in_the_way(self) -> bool:
        return self._traffic() > 0

    def _set(self) -> None:
        self.tools.set_link(self, self.pairs, self._link)

    def _traffic(self) -> int:
        return sum(self.cluster.traffic(self._all_pairs, proxied=not self._link.cut).values())

    def undo(self, nodes: list[str]) -> None:
        self.nodes = [node for node in self.nodes if node not in nodes]
        self.pairs = self._pairs(self.nodes)
        self._set()


def _shape(step: s.LinkFault) -> Link:
    if isinstance(step, s.Latency):
        return Link(delay=step.delay.low, jitter=step.jitter.low)
    if isinstance(step, s.Bandwidth):
        return Link(rate=int(step.rate))
    assert isinstance(step, s.Partition)
    return Link(cut=step.mode)
