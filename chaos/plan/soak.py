"""This module draws a soak's rounds as ordinary steps."""

from random import Random

import msgspec

from chaos.plan.timeline import drawn, least_seconds, stream
from chaos.spec import steps as s
from chaos.spec.experiment import Soak, SoakFault
from chaos.spec.target import Target
from chaos.spec.units import Duration

_AIMED = 0.4
"""This share of the faults is aimed at a moment, in place of following a plain gap."""
_JUST_AFTER = Duration(0, 0.4)
_LEFT_IN_FORCE = 0.3
"""With this chance a lane's last fault stays for the settle, since undoing it can hide a bug."""


def plan_rounds(soak: Soak, target: Target, seed: int, duration: float) -> list[s.Step]:
    """Plans enough rounds to last the duration, even if every wait and settle ends at once."""
    rounds: list[s.Step] = []
    covered = 0.0
    while covered < duration or not rounds:
        rounds.append(plan_round(soak, target, stream(seed, f"round/{len(rounds)}"), duration))
        covered += max(least_seconds(rounds[-1:]), soak.round.low / 4)
    return rounds


def plan_round(soak: Soak, target: Target, random: Random, longest: float) -> s.Parallel:
    length = min(soak.round.draw(random).low, longest)
    # Some bugs need one kind of fault many times over, or another kind absent.
    usable = [entry for entry in soak.faults if entry.weight]
    mix = [entry for entry in usable if random.random() < 0.6] or usable
    lanes = random.randint(1, soak.at_once.draw(random).low)
    return s.Parallel([_lane(soak, mix, target, random, length) for _ in range(lanes)])


def _lane(
    soak: Soak, mix: list[SoakFault], target: Target, random: Random, length: float
) -> list[s.Step]:
    lane: list[s.Step] = []
    spent = 0.0
    while True:
        gap = soak.every.draw(random)
        (entry,) = random.choices(mix, [entry.weight for entry in mix])
        fault = _shaped(drawn(entry.fault, random), target, random)
        if not lane:
            gap = Duration.of(min(gap.low, length / 2))
        lead = _lead_up(gap, target, random, after_fault=bool(lane))
        waiting = sum(step.timeout.low for step in lead if isinstance(step, s.Wait))
        spent += max(least_seconds(lead) + waiting, 0.05)
        if lane and spent >= length:
            break
        lane += [*lead, fault]
        spent += least_seconds([fault])
    last = lane[-1]
    if isinstance(last, s.LastingFault) and last.for_ and random.random() < _LEFT_IN_FORCE:
        lane[-1:] = [msgspec.structs.replace(last, for_=None), s.Sleep(last.for_)]
    return lane


def _lead_up(gap: Duration, target: Target, random: Random, *, after_fault: bool) -> list[s.Step]:
    moments: list[list[s.Step]] = []
    just_after = s.Sleep(_JUST_AFTER.draw(random))
    if after_fault:
        moments.append([just_after])
    if target.elects:
        moments.append([s.Wait(leader="changed", timeout=gap, optional=True), just_after])
    if any("completing" in entry.states.values() for entry in target.observe.entries("jobs")):
        half = Duration.of(gap.low / 2)
        moments.append([s.Sleep(half), s.Wait(state="completing", timeout=half, optional=True)])
    return random.choice(moments) if moments and random.random() < _AIMED else [s.Sleep(gap)]


def _shaped(fault: s.Fault, target: Target, random: Random) -> s.Fault:
    """Makes the fault optional, and some partitions partial or one-way if the soak allows it."""
    fault = msgspec.structs.replace(fault, optional=True)
    if isinstance(fault, s.Partition):
        can_be_partial = len(target.nodes) > 2 and len(target.victims("any")) > 1
        if fault.from_ is None and can_be_partial and random.random() < 0.3:
            fault.from_ = "any"
        if fault.direction is None and random.random() < 0.3:
            fault.direction = "out" if random.random() < 0.5 else "in"
    return fault
