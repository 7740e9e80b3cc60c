"""This module is the base of link faults. Overlapping ones add up, so each can be undone alone."""

import math
import threading
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Self

from msgspec.structs import replace

from chaos.cluster.base import HEALTHY, Bypass, ClusterError, Link, Links, Pair
from chaos.faults.base import Action, Idle, Tools
from chaos.faults.select import Picker
from chaos.history.state import State
from chaos.spec.scenario import Scenario
from chaos.spec.steps import LinkFault

_REDRAWS = 8


def pairs_between(near: list[str], far: list[str], direction: str) -> list[Pair]:
    out = [(one, other) for one in near for other in far if one != other]
    into = [(other, one) for one, other in out]
    return list(dict.fromkeys({"out": out, "in": into, "both": out + into}[direction]))


def summed(links: Iterable[Link]) -> Link:
    """Combines faults: a drop hides a reset, delays and losses add up, and the lowest rate wins."""
    links = list(links)
    cuts = {link.cut for link in links}
    return Link(
        "drop" if "drop" in cuts else "reset" if "reset" in cuts else None,
        sum(link.delay for link in links),
        sum(link.jitter for link in links),
        min((link.rate for link in links if link.rate), default=0),
        1 - math.prod(1 - link.loss for link in links),
    )


class LinkShares:
    """Keeps track of what each link fault in force does to each link."""

    def __init__(self, cluster: Links) -> None:
        self._cluster = cluster
        self._shares: dict[object, dict[Pair, Link]] = {}
        self._lock = threading.Lock()

    def set(
        self,
        owner: object,
        pairs: list[Pair],
        link: Link,
        once_set: Callable[[], None] = lambda: None,
    ) -> None:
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
            once_set()
            for pair, found in self._cluster.measure_links({*before, *pairs}).items():
                if not _same(found, wanted.get(pair, HEALTHY)):
                    raise ClusterError(f"the link from {pair[0]} to {pair[1]} measures as {found}")


def _same(one: Link, other: Link) -> bool:
    amounts = zip(one[1:], other[1:], strict=True)
    return one.cut == other.cut and all(math.isclose(a, b, abs_tol=0.002) for a, b in amounts)


def _as_written(step: LinkFault, scenario: Scenario) -> list[LinkFault]:
    """Returns the step as the soak wrote it, without the side and direction that the plan drew."""
    soak = scenario.experiment.soak
    if not soak:
        return []
    faults = [entry.fault for entry in soak.faults if entry.weight]
    return [
        replace(step, from_=written.from_, direction=written.direction)
        for written in faults
        if isinstance(written, LinkFault)
        and (written.KIND, written.nodes) == (step.KIND, step.nodes)
        and written.from_ in (None, step.from_)
        and written.direction in (None, step.direction)
    ]


class LinkAction(Action):
    EXCLUSIVE = False
    PROVEN_AT_END = True
    step: LinkFault
    cluster: Links

    def __init__(self, step: LinkFault, nodes: list[str], others: list[str], tools: Tools) -> None:
        super().__init__(step, nodes, others, tools)
        self._speed = tools.journal.clock.speed
        self._link = self.shape().at_speed(self._speed)
        self.services = self.cluster.services() if self.need(step).services else []
        self.pairs = self._all_pairs = self._pairs(nodes)
        self._met_before = 0
        self._bypasses_before: dict[Bypass, int] = {}

    @staticmethod
    def can_hit(state: State, node: str) -> bool:
        # A node that is down may be meant to come back into the fault.
        return True

    @classmethod
    def aim(cls, step: LinkFault, picker: Picker, tools: Tools) -> Self | None:
        """Draws again if an optional fault, as in a soak, would hit only unused links."""
        first = cls._draw(step, picker, tools)
        if not (first and step.optional and tools.used_links):
            return first
        shapes = [step] * _REDRAWS + _as_written(step, tools.cluster.scenario) * _REDRAWS
        actions = chain([first], filter(None, (cls._draw(each, picker, tools) for each in shapes)))
        return next((each for each in actions if tools.used_links.intersection(each.pairs)), first)

    @classmethod
    def _draw(cls, step: LinkFault, picker: Picker, tools: Tools) -> Self | None:
        nodes = cls.pick(step.nodes, picker)
        others = picker.far_side(step.from_ or "all", nodes)
        action = cls(step, nodes, others, tools)
        return action if action.pairs else None

    def shape(self) -> Link:
        """Returns what this fault alone makes of a link."""
        raise NotImplementedError

    def _pairs(self, nodes: list[str]) -> list[Pair]:
        pairs = pairs_between(nodes, self.others + self.services, self.step.direction or "both")
        return list(filter(self.cluster.linked, pairs))

    def apply(self) -> None:
        if self._link.cut == "reset":  # Setting a reset is itself the effect, so count first.
            self._start_counting()
            self._set()
        else:
            # Traffic that comes while the links are being measured has met the fault too.
            self._set(self._start_counting)

    def _start_counting(self) -> None:
        self._met_before, self._bypasses_before = self.met(), self._bypasses()

    def prove(self) -> None:
        """Checks that the fault is still set, and raises Idle if no traffic has met it."""
        self._set()
        before = self._bypasses_before
        self.bypasses = sorted(way for way, n in self._bypasses().items() if n != before.get(way))
        if self.met() == self._met_before:
            raise Idle

    def met(self) -> int:
        """Returns a count that rises whenever the nodes' own traffic meets the fault."""
        return self._traffic()

    def why_useless(self) -> str:
        path = "a proxied port on these links" if self._is_proxied else "these links"
        return "" if self._traffic() else f"the system never used {path}"

    def freed_by(self, named: list[str]) -> list[str]:
        """Frees every near node if `named` covers the whole far side."""
        return self.nodes if set(self.others) <= set(named) else named

    def _set(self, once_set: Callable[[], None] = lambda: None) -> None:
        self.tools.set_link(self, self.pairs, self._link, once_set)

    def _traffic(self) -> int:
        return sum(self.cluster.traffic(self._all_pairs, proxied=self._is_proxied).values())

    @property
    def _is_proxied(self) -> bool:
        return not (self._link.cut or self._link.loss)

    def _bypasses(self) -> dict[Bypass, int]:
        return self.cluster.bypasses(self._all_pairs) if self._is_proxied else {}

    def undo(self, nodes: list[str]) -> None:
        self.nodes = [node for node in self.nodes if node not in nodes]
        before, self.pairs = self.pairs, self._pairs(self.nodes)
        self._set()
        if self._link.drops_packets:
            # TCP's timers keep the true time.
            healed = (pair for pair in before if pair not in self.pairs)
            self.backoff = self.cluster.backoff(healed) * self._speed
