"""Every report uses these words for how long recovery took."""

from collections.abc import Iterator

from chaos.history.result import Milestone, Result, Times
from chaos.report.wording.words import span_of

MILESTONES: dict[Milestone, str] = {
    "leader": "To a leader",
    "job": "To a finished job",
    "clean": "To clean",
}


def describe_times(times: Times) -> str:
    never = f"never, {times.unreached} of {times.count + times.unreached} times"
    if times.median is None or times.worst is None:
        return "never"
    text = span_of(times.median) + (f", worst {span_of(times.worst)}" if times.count > 1 else "")
    return f"{text}, {never}" if times.unreached else text


def recovery_lines(result: Result) -> Iterator[str]:
    for kind, row in result.recovery.items():
        yield f"{kind}: " + "; ".join(f"{name} {describe_times(x)}" for name, x in row.items())
