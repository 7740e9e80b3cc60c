"""A plan is an experiment's steps with every range drawn and every repeat unrolled."""

from collections import Counter
from random import Random
from typing import Annotated, Any, TypeVar

import msgspec

from chaos.spec import steps as s
from chaos.spec.dump import in_words
from chaos.spec.model import Model
from chaos.spec.units import Count, Duration, Seconds
from chaos.spec.workload import Workload

_S = TypeVar("_S", bound=s.Step)


class Plan(Model, kw_only=True):
    """A plan is stored as plan.json. Its roles stay symbolic until their step begins."""

    format: Annotated[int, "The format's version."]
    seed: Annotated[int, "The seed."]
    workload: Annotated[Workload, "The workload, which draws its jobs from the seed."]
    steps: Annotated[list[s.Step], "What runs first."] = []
    rounds: Annotated[list[s.Step], "A soak's rounds, one `parallel` each."] = []
    duration: Annotated[Seconds | None, "No round starts after this much true time."] = None
    speed: Annotated[int, "So many of the cluster's seconds pass in a true one."] = 1
    probing: Annotated[bool, "The rounds are a hunt's, and may miss their moments."] = False
    brief: Annotated[list[int], "The rounds that need no settle if the cluster recovers."] = []
    unloaded: Annotated[list[int], "The rounds in which the workload stays off."] = []

    def every_step(self) -> list[s.Step]:
        return list(s.walk([*self.steps, *self.rounds]))


def stream(seed: int, name: str) -> Random:
    """Returns a separate random stream for the name. A text seed hashes alike in every process."""
    return Random(f"{seed}/{name}")


def drawn(step: _S, random: Random) -> _S:
    changes: dict[str, Any] = {
        name: value.draw(random)
        for name in step.__struct_fields__
        # Each job of a submit draws its own runtime.
        if isinstance(value := getattr(step, name), Duration | Count) and name != "runtime"
    }
    if isinstance(step, s.Fault | s.Submit) and step.draw is None:
        changes["draw"] = random.randrange(1_000_000)
    return msgspec.structs.replace(step, **changes)


def unrolled(steps: list[s.Step], seed: int, seen: Counter[str] | None = None) -> list[s.Step]:
    """Unrolls the repeats and draws the ranges.

    A step's stream is named by its text, so dropping one step leaves the others as they were.
    """
    seen = Counter() if seen is None else seen
    planned: list[s.Step] = []
    for step in steps:
        if isinstance(step, s.Parallel):
            branches = [unrolled(branch, seed, seen) for branch in step.branches]
            planned.append(s.Parallel(branches, where=step.where))
            continue
        text = f"repeat {step.times}" if isinstance(step, s.Repeat) else in_words(step)
        seen[text] += 1
        random = stream(seed, f"{text}/{seen[text]}")
        if isinstance(step, s.Repeat):
            for _ in range(step.times.draw(random).low):
                planned += unrolled(step.steps, seed, seen)
        else:
            planned.append(drawn(step, random))
    return planned


def least_seconds(steps: list[s.Step]) -> float:
    """Returns how long planned steps take if every wait ends at once."""
    total = 0.0
    for step in steps:
        if isinstance(step, s.Parallel):
            total += max(map(least_seconds, step.branches), default=0)
        elif isinstance(step, s.Sleep | s.LastingFault) and step.for_:
            total += step.for_.low
    return total
