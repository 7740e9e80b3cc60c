"""A report's script draws its timeline and charts from this data."""

from typing import Any

from chaos.history.result import Doubt, Result
from chaos.report.pages.digest import LIVE_STATES, RUN_LANE, Digest
from chaos.report.pages.series import FINEST
from chaos.report.stories.story import DoubtStory, Story
from chaos.report.wording.repeats import repeats_to_mark
from chaos.report.wording.words import describe_fault, ended_at
from chaos.spec.text import one_line

_REPEATS = 20_000
"""The findings share so many markers of their repeats."""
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
    room = _REPEATS // max(sum(bool(story.finding.repeats) for story in stories), 1)
    return {
        "end": end,
        "labels": list(labels),
        "lanes": [{"name": one_line(node, 60) or "run", "spans": lanes[node]} for node in nodes],
        "findings": [_marker(story, nodes, room) for story in stories],
        "doubts": [
            _doubt_marker(number, story.doubt, nodes)
            for number, story in enumerate(doubts, 1)
            if story.doubt.at
        ],
        "charts": [chart for name in _CHARTS if (chart := _chart(digest, name))["lines"]],
    }


def _marker(story: Story, lanes: list[str], room: int) -> dict[str, Any]:
    """A repeat is `[since, at, lane, subject]`."""
    finding = story.finding
    return {
        "id": f"finding-{story.number}",
        "sign": story.number,
        "kind": "finding waived" if finding.waived else "finding",
        "lane": _lane_of(finding.node, lanes),
        "from": story.cause.at if story.cause else story.onset,
        "since": story.onset,
        "at": finding.at,
        "text": one_line(finding.check, 60),
        "repeats": [
            (each.since, each.at, _lane_of(each.node, lanes), one_line(each.subject, 40))
            for each in repeats_to_mark(finding, room)
        ],
    }


def _lane_of(node: str | None, lanes: list[str]) -> int:
    return lanes.index(node) if node in lanes else 0


def _doubt_marker(number: int, doubt: Doubt, lanes: list[str]) -> dict[str, Any]:
    return {
        **dict.fromkeys(("from", "since", "at"), doubt.at),
        "id": f"doubt-{number}",
        "sign": "?",
        "kind": "doubt",
        "lane": _lane_of(doubt.node, lanes),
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
