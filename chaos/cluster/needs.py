"""What a plan will ask of a runtime, known before anything starts."""

from typing import NamedTuple

import msgspec

from chaos.clock import REAL, Clock
from chaos.spec import steps as s
from chaos.spec.target import Target


class Need(NamedTuple):
    """What one fault, or one wait that holds something, asks."""

    step: s.Fault | s.Wait
    part: type
    """The protocol that the runtime must offer."""
    proxy: bool = False
    """Links must go through a proxy."""
    shaping: bool = False
    """The proxy must be ready to slow them."""
    disk: str | None = None
    """This folder of its nodes must be on a small volume."""
    services: bool = False
    """It also hits the links to the services that are no nodes."""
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
    """A fault or the target asks for it."""
    services: bool = False
    clock: Clock = REAL
    """The nodes must keep its time."""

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
        """Those that a fault which needs this part might hit, each with such a fault."""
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
    """Those that might be on its far side, spare ones too."""
    far = fault.from_ or "all"
    return target.victims(far) + target.members(far.pool if isinstance(far, s.Pick) else far)
