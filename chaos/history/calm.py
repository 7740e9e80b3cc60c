"""Which faults a target promises to ride out."""

from collections.abc import Iterable

from chaos.spec.steps import Effect
from chaos.spec.target import Target


def tolerated(target: Target, faults: Iterable[tuple[Effect, Iterable[str]]]) -> bool:
    """A group's allowance covers all its nodes under any fault, so two kinds do not stack."""
    hits = [(effect, node) for effect, nodes in faults for node in nodes]
    hit_nodes = {node for _, node in hits}

    def covered(effect: Effect, node: str) -> bool:
        allowances: dict[str, int] = getattr(target.tolerates, effect, {})
        counts = [
            len(hit_nodes.intersection(members)) <= most
            for group, most in allowances.items()
            if node in (members := target.members(group))
        ]
        return bool(counts) and all(counts)

    return all(covered(effect, node) for effect, node in hits)
