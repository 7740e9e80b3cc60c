"""A report's script makes its log views from this data."""

from typing import Any

from chaos.report.stories.clusters import Clusters
from chaos.report.stories.log_windows import LogWindow
from chaos.report.wording.words import describe_fault, ending_of
from chaos.spec.text import one_line

_MOST_FAULTS = 60


def log_view(
    window: LogWindow, nodes: list[str], clusters: Clusters, marks: list[tuple[float, str, str]]
) -> dict[str, Any]:
    """A line is `[time, node, text, unusual, names the job]`, and a mark `[time, kind, text]`."""
    numbers = {node: number for number, node in enumerate(nodes)}
    last = min(window.end, clusters.at(window.moment).end)
    faults = clusters.faults_during(window.start, last)
    for fault in sorted(faults, key=lambda each: abs(each.at - window.moment))[:_MOST_FAULTS]:
        marks = [*marks, (fault.at, "fault", describe_fault(fault)), *ending_of(fault, window.end)]
    return {
        "moment": window.moment,
        "marks": [(at, kind, one_line(text, 200)) for at, kind, text in sorted(marks)],
        "lines": [
            (x.at, numbers[x.node], x.text, int(x.is_unusual), int(x.names_the_job))
            for x in window.lines
            if x.node in numbers
        ],
    }
