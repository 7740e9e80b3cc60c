"""This module prints a plan as a timeline."""

from collections.abc import Iterator

from chaos.plan.timeline import Plan, least_seconds
from chaos.spec import steps as s
from chaos.spec.dump import in_words
from chaos.spec.text import one_line


def plan_lines(name: str, plan: Plan) -> Iterator[str]:
    yield f"{one_line(name)}, seed {plan.seed}"
    workload = plan.workload
    jobs = f"{workload.rate}, running {workload.runtime}" if workload.rate else "none"
    shares = (
        f", {in_words(workload.ops)}" if workload.rate and in_words(workload.ops) != "{}" else ""
    )
    kinds = f", kinds {in_words(workload.kinds)}" if workload.rate and workload.kinds else ""
    yield f"workload: {jobs}{shares}{kinds}"
    yield "Times count from the start of the steps, or of a round. A + follows a step that waits."
    if plan.steps:
        yield ""
        yield from _timeline([*plan.steps, s.Settle()], 0, "", "")
    for number, steps in enumerate(plan.rounds, 1):
        yield f"\nround {number}"
        lone = isinstance(steps, s.Parallel) and len(steps.branches) == 1 and steps.branches[0]
        yield from _timeline([*(lone or [steps]), s.Settle()], 0, "", "")
    if plan.duration:
        yield f"\nNo round starts after {plan.duration}, so the last ones may not run."


def _timeline(steps: list[s.Step], at: float, later: str, indent: str) -> Iterator[str]:
    for step in steps:
        if isinstance(step, s.Parallel):
            for number, branch in enumerate(step.branches, 1):
                yield f"{at:9.3f}s{later:1}  {indent}branch {number} of {len(step.branches)}:"
                yield from _timeline(branch, at, later, indent + "  ")
        else:
            yield f"{at:9.3f}s{later:1}  {indent}{one_line(in_words(step))}"
        at += least_seconds([step])
        if any(isinstance(each, s.Wait | s.Settle) for each in s.walk([step])):
            later = "+"
