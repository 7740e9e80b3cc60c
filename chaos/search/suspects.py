"""Shrinking starts from the faults that a soak really made, as ordinary steps."""

import math
from collections.abc import Iterator
from typing import Any

from chaos.history.points import HOLD
from chaos.history.result import FaultResult, Finding, Result
from chaos.plan.timeline import least_seconds
from chaos.search.edits import Steps
from chaos.spec import steps as s
from chaos.spec.bind import build
from chaos.spec.dump import in_words, to_data
from chaos.spec.units import Count, Duration

_LEAD_IN = Duration(1, 3)
"""This pause lets the workload fill up, and meets the system's timers at a new phase each time."""
_SETTLE = 4.0
_TRIAL = 90.0
"""A race is repeated for about this long, since one try proves little."""
_MOST_SUSPECTS = 8


def single_faults(result: Result, finding: Finding) -> Iterator[Steps]:
    """Yields each kind of fault of the finding's round, alone and repeated, nearest first."""
    # The settle before that round was clean, so what happened earlier is far less likely to matter.
    faults = [fault for fault in made_before(result, finding) if fault.round == finding.round]
    faults.sort(key=lambda fault: (fault.at > finding.since, abs(finding.since - fault.at)))
    kinds: dict[str, s.Fault] = {}
    for fault in faults:
        step = as_step(fault)
        data = to_data(step)[step.KIND]
        kind = in_words([step.KIND, data | {"for": 0} if isinstance(data, dict) else data])
        if kind not in kinds or least_seconds([step]) > least_seconds([kinds[kind]]):
            kinds[kind] = step
    for step in list(kinds.values())[:_MOST_SUSPECTS]:
        yield _repeated([s.Sleep(_LEAD_IN), step, s.Settle(), *undoing([step])])


def whole_rounds(result: Result, finding: Finding) -> Iterator[Steps]:
    """Yields the finding's round, repeated, and then more and more of the rounds before it."""
    last = finding.round or 0
    faults = made_before(result, finding)
    count = 1
    while True:
        steps = [
            step
            for number in range(max(1, last - count + 1), last + 1)
            for step in as_made([fault for fault in faults if fault.round == number])
        ]
        yield _repeated(steps) if count == 1 else steps
        if count >= last:
            return
        count *= 3


def made_before(result: Result, finding: Finding) -> list[FaultResult]:
    return [fault for fault in repeatable(result.faults) if fault.at <= finding.at]


def repeatable(faults: list[FaultResult]) -> list[FaultResult]:
    """Returns the faults that took effect, and need no held message to be made again."""
    return [x for x in faults if x.effective and x.kind not in (HOLD, s.Disconnect.KIND)]


def _repeated(steps: Steps) -> Steps:
    once = least_seconds(steps) + _SETTLE
    return [s.Repeat(Count.of(max(2, min(15, math.ceil(_TRIAL / once)))), steps)]


def as_made(faults: list[FaultResult]) -> Steps:
    """Returns the faults of one round, on the roles that they hit and as far apart as they came."""
    lanes: list[Steps] = []
    free_at: list[float] = []
    start = faults[0].at - _LEAD_IN.high if faults else 0
    for fault in faults:
        lane = next((n for n, free in enumerate(free_at) if free <= fault.at + 0.05), len(lanes))
        if lane == len(lanes):
            lanes.append([])
            free_at.append(start)
        step = as_step(fault)
        if (gap := round(fault.at - free_at[lane], 1)) > 0:
            lanes[lane].append(s.Sleep(Duration.of(gap)))
        lanes[lane].append(step)
        free_at[lane] = fault.at + least_seconds([step])
    if left := undoing([step for lane in lanes for step in lane]):
        return [s.Parallel(lanes), s.Sleep(_LEAD_IN), s.Settle(), *left]
    return [s.Parallel(lanes), s.Settle()]


def undoing(steps: Steps) -> Steps:
    """Returns what ends the faults that have no `for`, since a settle leaves the tolerated ones."""
    left = {step.EFFECT for step in steps if isinstance(step, s.Fault) and step.stays}
    return [undo() for undo in (s.Heal, s.Resume, s.Start) if left & set(undo.EFFECTS)]


def as_step(fault: FaultResult) -> s.Fault:
    """Returns the fault as a step, with the roles that it met in place of `any`."""
    body: dict[str, Any] = dict(fault.step[fault.kind])
    for key in ("draw", "optional", "as"):
        body.pop(key, None)
    for key, nodes in (("nodes", fault.nodes), ("from", fault.others)):
        drawn = body.get(key) == "any" or isinstance(body.get(key), dict)
        if drawn and len(nodes) == 1 and not (fault.kind == "do" and fault.others):
            role = fault.roles.get(nodes[0])
            body[key] = role if role in ("leader", "follower") else nodes[0]
    if "for" in body:
        body["for"] = str(Duration.of(max(0.1, round(Duration.parse(body["for"]).low, 1))))
    return build(s.Fault, {fault.kind: body})
