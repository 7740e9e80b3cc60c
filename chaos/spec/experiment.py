"""This module models an experiment: what to do to a target, and how to judge the outcome."""

from collections.abc import Iterator
from typing import Annotated, Any

import msgspec

from chaos.spec.checks import Checks
from chaos.spec.model import Model
from chaos.spec.promises import Delivery, Waiver
from chaos.spec.steps import Fault, Step, walk
from chaos.spec.units import Count, Duration, Seconds
from chaos.spec.workload import WorkloadChanges


class Expect(Model):
    """A known bug. This changes the exit status, never the verdict."""

    fail: Annotated[list[str], "Checks that must each have a finding."] = []
    may_fail: Annotated[list[str], "Checks that may have one too."] = []
    match: Annotated[list[str], "Globs that must each match the signature of a finding."] = []
    tries: Annotated[int, "For a race: the most runs to make until one shows it."] = 1


class SoakFault(Model):
    """A fault, and how often to draw it."""

    INLINE = "fault"
    fault: Annotated[Fault, "A fault, written as a step."]
    weight: Annotated[float, "Its odds, relative to the others."] = 1.0


class Soak(Model):
    """Rounds of random faults."""

    duration: Annotated[Duration, "No round starts after this long."]
    faults: Annotated[list[SoakFault], "The faults to draw from."]
    round: Annotated[Duration, "Faults for this long, then a settle."] = Duration.of(60)
    every: Annotated[Duration, "The gap before a fault."] = Duration(2, 8)
    at_once: Annotated[Count, "The most faults in force together."] = Count.of(1)


class Experiment(Model, kw_only=True):
    """Faults to put a target through, and how to judge the outcome."""

    version: Annotated[int, "The format's version: 1."]
    name: Annotated[str, "Default: the file's stem."] = ""
    description: Annotated[str, "What should hold."] = ""
    tags: Annotated[list[str], "For `--tag`, and pytest's markers."] = []
    target: Annotated[str, "A bundled target's name, or a path from this file."]
    params: Annotated[dict[str, Any], "Values for the target's variables."] = {}
    variants: Annotated[dict[str, dict[str, Any]], "Named sets of params. It runs with each."] = {}
    workload: Annotated[WorkloadChanges | None, "Changes to the target's workload."] = None
    steps: Annotated[list[Step], "What to do, in order."] = []
    soak: Annotated[Soak | None, "Rounds of random faults, after the steps."] = None
    linger: Annotated[Seconds | None, "How long to go on watching after the last fault."] = None
    delivery: Annotated[Delivery | None, "In place of the target's promise."] = None
    checks: Annotated[Checks, "Tunes or disables checks."] = msgspec.field(default_factory=Checks)
    waivers: Annotated[list[Waiver] | str, "Known findings, or the path of a list of them."] = []
    expect: Annotated[Expect | None, "The checks that a known bug must trip."] = None

    def every_step(self) -> Iterator[Step]:
        yield from walk(self.steps)
        if self.soak:
            yield from (entry.fault for entry in self.soak.faults)
