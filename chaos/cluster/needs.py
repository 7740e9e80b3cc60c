"""What a plan will ask of a runtime, known before anything starts."""

from typing import NamedTuple

import msgspec

from chaos.spec import steps as s
from chaos.spec.target import Target


class Need(NamedTuple):
    """What one fault asks."""

    fault: s.Fault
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


class Needs(msgspec.Struct):
    each: list[Need] = []
    proxy: bool = False
    """A fault or the target asks for it."""
    services: bool = False

    @property
    def links(self) -> bool:
        return any(isinstance(need.fault, s.LinkFault) for need in self.each)

    @property
    def shaping(self) -> bool:
        return any(need.shaping for need in self.each)

    def nodes_for(self, part: type, target: Target) -> dict[str, s.Fault]:
        """Those that a fault which needs this part might hit, each with such a fault."""
        faults = [need.fault for need in reversed(self.each) if need.part is part]
        return {node: fault for fault in faults for node in might_hit(fault.nodes, target)}

    @property
    def faults(self) -> list[s.Fault]:
        return [need.fault for need in self.each]


def might_hit(selector: s.Selector, target: Target) -> list[str]:
    return target.victims(selector or "all")


def might_face(fault: s.LinkFault, target: Target) -> list[str]:
    """Those that might be on its far side, spare ones too."""
    far = fault.from_ or "all"
    return target.victims(far) + target.members(far.pool if isinstance(far, s.Pick) else far)
