"""The data that a report's script draws its timeline and charts from."""

from typing import Any

from chaos.history.result import Doubt, Result
from chaos.report.digest import LIVE_STATES, RUN_LANE, Digest
from chaos.report.series import FINEST
from chaos.report.story import DoubtStory, Story
from chaos.report.words import describe_fault, ended_at
from chaos.spec.text import one_line

_CHARTS = {
    "leaks": "Tasks in findings",
    "jobs": "Jobs by state",
    "tasks": "Tasks",
    "memory": "Memory, MiB",
    "descriptors": "Descriptors",
}


def timeline_data(
    digest: Digest, result: Result, stories: list[Story], doubts: list[DoubtStory]
) -> dict[str, Any]:
    """A span is `[start, end, label]`, its label an index into `labels`."""
    end = max(digest.end, result.seconds, 1.0)
    _add_faults(digest, result, end)
    nodes = list(dict.fromkeys([RUN_LANE, *digest.nodes, *(lane for lane, _ in digest.spans)]))
    labels: dict[str, int] = {}
    lanes: dict[str, dict[str, Any]] = {node: {} for node in nodes}
    for (node, kind), track in digest.spans.items():
        lanes[node][kind] = [
            (start, until, labels.setdefault(label, len(labels)))
            for start, until, label in track.spans
        ]
    return {
        "end": end,
        "labels": list(labels),
        "lanes": [{"name": one_line(node, 60) or "run", "spans": lanes[node]} for node in nodes],
        "findings": [_marker(story, nodes) for story in stories],
        "doubts": [
            _doubt_marker(number, story.doubt, nodes)
            for number, story in enumerate(doubts, 1)
            if story.doubt.at
        ],
        "charts": [chart for name in _CHARTS if (chart := _chart(digest, name))["lines"]],
    }


def _marker(story: Story, lanes: list[str]) -> dict[str, Any]:
    finding = story.finding
    return {
        "id": f"finding-{story.number}",
        "sign": story.number,
        "kind": "finding waived" if finding.waived else "finding",
        "lane": lanes.index(finding.node) if finding.node in lanes else 0,
        "from": story.cause.at if story.cause else story.onset,
        "since": story.onset,
        "at": finding.at,
        "text": one_line(finding.check, 60),
    }


def _doubt_marker(number: int, doubt: Doubt, lanes: list[str]) -> dict[str, Any]:
    return {
        **dict.fromkeys(("from", "since", "at"), doubt.at),
        "id": f"doubt-{number}",
        "sign": "?",
        "kind": "doubt",
        "lane": lanes.index(doubt.node) if doubt.node in lanes else 0,
        "text": one_line(doubt.message, 100),
    }


def _add_faults(digest: Digest, result: Result, end: float) -> None:
    for fault in result.faults:
        until = ended_at(fault, next((t for t in result.rebuilt_at if t >= fault.at), end))
        label = one_line(describe_fault(fault), 120)
        for node in fault.nodes or [RUN_LANE]:
            kind = "fault" if fault.effective else "unproven"
            digest.spans[node, kind].add(fault.at, until, label)


def _chart(digest: Digest, name: str) -> dict[str, Any]:
    lines, resolution = [], FINEST
    names = {"jobs": LIVE_STATES, "leaks": list(digest.task_lines)}.get(name, digest.nodes)
    for number, line in enumerate(names):
        series = digest.series.get((name, line))
        if series and any(value for _, value in series.points):
            colour = line if name == "jobs" else f"node-{number % 6}"
            lines.append({"name": one_line(line, 60), "colour": colour, "points": series.points})
            resolution = max(resolution, series.resolution)
    note = f"peaks of each {resolution:g}s, finer near findings" if resolution >= 1 else ""
    return {"title": _CHARTS[name], "note": note, "lines": lines}
