"""The needs say what a plan will ask of a runtime, before anything starts."""

from typing import NamedTuple

import msgspec

from chaos.clock import REAL, Clock
from chaos.spec import steps as s
from chaos.spec.target import Target


class Need(NamedTuple):
    """A need is what one fault, or one wait that holds something, asks."""

    step: s.Fault | s.Wait
    part: type
    """The runtime must offer this protocol."""
    proxy: bool = False
    """If true, links must go through a proxy."""
    shaping: bool = False
    """If true, the proxy must be ready to slow the links."""
    disk: str | None = None
    """This folder of the nodes must be on a small volume."""
    services: bool = False
    """If true, the fault also hits the links to the services that are no nodes."""
    relayed: tuple[list[str] | None, list[str] | None] | None = None
    """The links from some nodes to others must go through a relay. None stands for any."""

    @property
    def title(self) -> str:
        if isinstance(step := self.step, s.Wait):
            return f"a wait for a {'sync' if step.sync else 'message'}"
        return step.KIND


class Needs(msgspec.Struct):
    each: list[Need] = []
    proxy: bool = False
    """If true, a fault or the target asks for a proxy."""
    services: bool = False
    clock: Clock = REAL
    """The nodes must keep this clock's time."""

    @property
    def links(self) -> bool:
        return any(isinstance(need.step, s.LinkFault) for need in self.each) or self.relay

    @property
    def relay(self) -> bool:
        return any(need.relayed for need in self.each)

    def relays(self, pair: tuple[str, str]) -> bool:
        return any(
            all(side is None or end in side for end, side in zip(pair, need.relayed, strict=True))
            for need in self.each
            if need.relayed
        )

    @property
    def shaping(self) -> bool:
        return any(need.shaping for need in self.each)

    def nodes_for(self, part: type, target: Target) -> dict[str, s.Fault]:
        """Returns the nodes that a fault which needs this part might hit, each with one such."""
        faults = [
            x.step for x in reversed(self.each) if x.part is part and isinstance(x.step, s.Fault)
        ]
        return {node: fault for fault in faults for node in might_hit(fault.nodes, target)}

    @property
    def faults(self) -> list[s.Fault]:
        return [need.step for need in self.each if isinstance(need.step, s.Fault)]


def might_hit(selector: s.Selector | None, target: Target) -> list[str]:
    return target.victims(selector or "all")


def might_face(fault: s.LinkFault, target: Target) -> list[str]:
    """Returns the nodes that might be on the fault's far side, spare ones too."""
    far = fault.from_ or "all"
    return target.victims(far) + target.members(far.pool if isinstance(far, s.Pick) else far)
