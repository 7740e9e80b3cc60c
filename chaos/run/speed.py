"""This module proves, before the first step, that a cluster keeps our fast time."""

from chaos.cluster.base import Clocks
from chaos.cluster.node_clocks import refuse_speed
from chaos.observe.witness import read_clock
from chaos.run.stage import Stage

_APART = 10.0
"""Witnesses are read twice, so many of the cluster's seconds apart. They may give whole ones."""


def prove_speed(stage: Stage) -> None:
    """Raises SpeedRefused. A process may have our library, and still read the time another way."""
    cluster, recorder = stage.cluster, stage.recorder
    assert isinstance(cluster, Clocks)
    clock, target = recorder.clock, cluster.target
    nodes = [node for node in target.nodes if target.witness(node)]

    def lead(node: str) -> float | str:
        return read_clock(stage.caller, target.witness(node), node)

    began, before = recorder.now(), clock.side_by_side(lead, nodes)
    cluster.prove_speed()
    if not nodes:
        return
    recorder.sleep_until(began + _APART)
    after = clock.side_by_side(lead, nodes)
    # One that keeps the true time falls behind by at least half of what has passed.
    allowed = (recorder.now() - began) * (1 - 1 / clock.speed) * 0.75
    behind = [
        f"the time that {node} gives fell {first - second:.0f}s behind ours"
        for node, first, second in zip(nodes, before, after, strict=True)
        if not (isinstance(first, str) or isinstance(second, str)) and first - second > allowed
    ]
    if behind:
        raise refuse_speed(clock, behind)
