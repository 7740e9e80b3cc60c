"""What a plan will ask of a runtime, known before anything starts."""

from collections.abc import Iterable

import msgspec

from chaos.spec import steps as s
from chaos.spec.target import Target


class Needs(msgspec.Struct):
    faults: list[s.Fault] = []
    proxy: bool = False
    """Links must go through a proxy."""

    @classmethod
    def of(cls, steps: Iterable[s.Step], target: Target) -> "Needs":
        faults = [step for step in steps if isinstance(step, s.Fault)]
        proxy = target.proxy == "always" or any(
            isinstance(fault, s.Latency | s.Bandwidth)
            or (isinstance(fault, s.Partition) and fault.mode == "reset")
            for fault in faults
        )
        return cls(faults, proxy)


def might_hit(selector: s.Selector | None, target: Target) -> list[str]:
    names = (selector.any or "all") if isinstance(selector, s.Pick) else selector or "all"
    known = {*target.nodes, *target.groups, *s.ROLES}
    # A name given by `as` could be any node.
    is_known = known.issuperset([names] if isinstance(names, str) else names)
    return target.members(names if is_known else "all")
