"""A finding with what surrounds it. Every kind of report tells this same story."""

import re
import shlex
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from chaos.checks.coverage import fault_label
from chaos.history.result import FaultResult, Finding, Result
from chaos.spec.text import one_line, plural, printable
from chaos.store.logs import LogLine
from chaos.store.stored import StoredRun

_FAULTS, _LINES, _TRAIL, _STACK = 5, 6, 12, 12


class Story(NamedTuple):
    finding: Finding
    faults: list[FaultResult]
    """The last ones that began before the finding."""
    logs: list[LogLine]


def stories(run: StoredRun, result: Result) -> list[Story]:
    """Unwaived findings come first."""
    findings = sorted(result.findings, key=lambda finding: finding.waived)
    if not findings:
        return []
    excerpts = [_Excerpt(finding) for finding in findings]
    for line in run.log_lines():
        for excerpt in excerpts:
            excerpt.see(line)
    return [
        Story(finding, [f for f in result.faults if f.at <= finding.at][-_FAULTS:], excerpt.lines)
        for finding, excerpt in zip(findings, excerpts, strict=True)
    ]


class _Excerpt:
    """The lines that name the job, or else the node's last ones."""

    def __init__(self, finding: Finding) -> None:
        self._finding = finding
        names = [re.escape(name) for name in finding.evidence.get("job", {}).values() if name]
        self._mention = re.compile(rf"(?<![\w.:-])({'|'.join(names)})(?![\w:-]|\.\d)")
        self._has_job = bool(names)
        self._of_job: deque[LogLine] = deque(maxlen=_LINES)
        self._of_node: deque[LogLine] = deque(maxlen=_LINES)

    def see(self, line: LogLine) -> None:
        finding = self._finding
        if not finding.since - 120 <= line.t <= finding.at:
            return
        if self._has_job and self._mention.search(line.text):
            self._of_job.append(line)
        elif finding.node in (line.node, None):
            self._of_node.append(line)

    @property
    def lines(self) -> list[LogLine]:
        return list(self._of_job or self._of_node)


def replay_command(result: Result) -> str:
    return printable(f"schedchaos replay {shlex.quote(result.path)}")


def with_roles(nodes: list[str], roles: dict[str, str]) -> str:
    return ", ".join(
        f"{node} ({role})" if (role := roles.get(node)) in ("leader", "follower") else node
        for node in nodes
    )


def describe_fault(fault: FaultResult) -> str:
    nodes = with_roles(fault.nodes, fault.roles)
    text = f"{fault_label(fault.kind, fault.step)} {'on ' * (fault.kind == 'do')}{nodes}"
    if (far := fault.others + fault.services) and fault.kind != "do":
        text += f" from {', '.join(far)}"
    if fault.until is not None and fault.until - fault.at >= 0.1:
        text += f" for {fault.until - fault.at:.1f}s"
    if fault.idle:
        return f"{text}, idle: no traffic met it"
    return text if fault.effective else f"{text}, not shown to have taken effect"


def story_lines(story: Story) -> Iterator[str]:
    """The story as plain lines, below a heading that names the check. All are printable."""
    finding, evidence = story.finding, story.finding.evidence
    yield one_line(finding.summary, 500)
    if finding.count > 1:
        subjects = ", ".join(evidence.get("subjects", []))
        yield one_line(f"seen {plural(finding.count, 'time')}: {subjects}")
    if finding.waived:
        yield one_line(f"waived: {evidence.get('waiver', '')}")
    moments = [(fault.at, "fault", describe_fault(fault)) for fault in story.faults]
    moments += [tuple(entry) for entry in evidence.get("trail", [])[-_TRAIL:]]
    moments.append((finding.at, "finding", finding.check))
    yield ""
    yield from _table(sorted(moments, key=lambda moment: moment[0]))
    if stack := evidence.get("stack"):
        yield from ("", "stack:")
        yield from (f"  {printable(line[:200])}" for line in stack.splitlines()[:_STACK])
    if story.logs:
        yield from ("", "log lines:")
        yield from _table([*story.logs])
    yield ""
    yield one_line(f"signature: {finding.signature}", 500)


def _table(moments: list[tuple[float, str, str]]) -> Iterator[str]:
    width = max(len(who) for _, who, _ in moments)
    for at, who, what in moments:
        yield f"{at:8.2f}s  {printable(who):<{width}}  {one_line(what, 200)}"
