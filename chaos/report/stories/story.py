"""A story is a finding or a doubt with what surrounds it. Every report tells the same stories."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from chaos.history.result import Doubt, FaultResult, Finding, Result
from chaos.report.stories.cause import HARNESS, Culprit, likely_cause, onset_of, trail_of
from chaos.report.stories.clusters import Clusters, Lifetime
from chaos.report.stories.kinship import group_by_cause
from chaos.report.stories.log_windows import Line, LogWindow, fill
from chaos.report.stories.usual_lines import HealthyTime
from chaos.report.wording.outcome import gravest_first
from chaos.report.wording.words import (
    clock,
    describe_fault,
    doubts_of,
    ended_at,
    ending_of,
    name_fault,
)
from chaos.spec.problems import BadInput
from chaos.spec.text import plural
from chaos.store.stored import StoredRun

TOLD = 40
"""So many findings are told with their logs, and grouped."""
_AROUND, _LONGEST_PAST = 5.0, 120.0
_MOST_MOMENTS, _MOST_SEQUELS, _MOST_FOLDED, _KEY_LINES = 16, 20, 40, 8


class StoryLine(NamedTuple):
    at: float
    who: str
    what: str
    kind: Literal["view", "fault", "cause", "finding"] = "view"


@dataclass
class Story:
    finding: Finding
    number: int
    cluster: Lifetime
    onset: float
    """The subject first went wrong at this time."""
    cause: Culprit | None
    fate: str = ""
    sequels: list[FaultResult] = field(default_factory=list)
    """These faults came between the onset and the finding, and may have kept it wrong."""
    moments: list[StoryLine] = field(default_factory=list)
    folded: list[StoryLine] = field(default_factory=list)
    """These are the latest of the lines that `moments` leaves out."""
    left_out: str = ""
    """This says in words how many lines are left out."""
    is_cut: bool = False
    """If true, `folded` lacks some of them."""
    kin: list[Finding] = field(default_factory=list)
    """These other findings probably have the same cause."""
    precursor: "Story | None" = None
    """This is the first of the findings that were already wrong on the cluster."""
    follows: bool = False
    """If true, a finding with the same cause is told before this one."""
    logs: LogWindow | None = None
    unlike: str = ""
    """This says when no line like an unusual one was logged."""

    @property
    def key_lines(self) -> list[Line]:
        """Returns one line of each unusual kind and those that name the job, or else the node's."""

        def distance(line: Line) -> tuple[bool, bool, float]:
            is_telling = line.is_unusual and line.names_the_job
            return not is_telling, not line.names_the_job, abs(line.at - self.onset)

        lines = [x for x in self.logs.lines if x.at <= self.finding.at] if self.logs else []
        lines.sort(key=distance)
        kinds = sorted({(x.node, x.kind): x for x in reversed(lines)}.values(), key=distance)
        unusual = [x for x in kinds if x.is_unusual][: _KEY_LINES // 2]
        others = [x for x in lines if x.names_the_job] or [
            x for x in kinds if self.finding.node in (x.node, None)
        ]
        chosen = list(dict.fromkeys(unusual + others))[:_KEY_LINES]
        return sorted(chosen, key=lambda line: line.at)


class DoubtStory(NamedTuple):
    doubt: Doubt
    faults: list[FaultResult]
    """These faults were in force then, or just before."""
    logs: LogWindow | None


class Stories(NamedTuple):
    findings: list[Story]
    """The gravest finding comes first, and each is followed by its kin."""
    doubts: list[DoubtStory]
    clusters: Clusters
    unlike: str


def tell(result: Result, run: StoredRun | None = None) -> Stories:
    """If the run cannot be read, the stories have no log lines."""
    clusters, healthy = Clusters(result), HealthyTime(result)
    stories = [_begin(x, n, clusters) for n, x in enumerate(gravest_first(result), 1)]
    groups = group_by_cause([story.finding for story in stories[:TOLD]], clusters)
    told = [story for group in groups for story in _joined([stories[n] for n in group])]
    for story in stories:
        _lay_out(story, clusters)
    for story in told:
        story.precursor = _precursor(story, told)
        story.logs, story.unlike = _window(story), healthy.unlike
    doubts = [_doubt(each, clusters) for each in doubts_of(result)]
    windows = [*(story.logs for story in told), *(doubt.logs for doubt in doubts)]
    if any(windows) and (run or result.path):
        with suppress(BadInput, OSError, ValueError):
            fill(list(filter(None, windows)), run or StoredRun(Path(result.path)), healthy)
    return Stories(told + stories[TOLD:], doubts, clusters, healthy.unlike)


def stories_of(result: Result) -> list[Story]:
    return tell(result).findings if result.findings else []


def _begin(finding: Finding, number: int, clusters: Clusters) -> Story:
    cluster, onset = clusters.at(finding.at), onset_of(finding)
    story = Story(
        finding, number, cluster, onset, likely_cause(finding, clusters.faults_until(onset))
    )
    if finding.cleared_at is not None:
        since = [x for x in clusters.faults_during(finding.at, finding.cleared_at) if x.effective]
        after = f", after {name_fault(since[-1])}" if since else ""
        story.fate = f"cleared at {clock(finding.cleared_at)}{after}"
        repeats = [x.at for x in finding.repeats if x.subject == finding.subject]
        if again := [at for at in repeats if finding.cleared_at < at <= cluster.end]:
            story.fate += f"; found again at {clock(again[0])}"
    elif finding.lasting:
        what = "the cluster was rebuilt" if cluster.was_rebuilt else "the run ended"
        story.fate = f"not seen to clear before {what}, at {clock(cluster.end)}"
    return story


def _joined(group: list[Story]) -> list[Story]:
    for story in group:
        story.kin = [other.finding for other in group if other is not story]
        story.follows = story is not group[0]
        same = [other for other in group if other.finding.subject == story.finding.subject]
        first = min(same, key=lambda other: other.onset)
        if "operation" not in story.finding.evidence:
            story.onset, story.cause = first.onset, first.cause
    return group


def _precursor(story: Story, others: list[Story]) -> Story | None:
    earlier = [
        other
        for other in others
        if other.cluster == story.cluster
        and other.onset < story.onset - 1
        and other.finding.lasting
        if (other.finding.cleared_at or story.onset) >= story.onset
        if all(other.finding is not each for each in story.kin)
    ]
    return min(earlier, key=lambda other: other.onset, default=None)


def _lay_out(story: Story, clusters: Clusters) -> None:
    """Lays the story out from the cause on, with each node's view just before."""
    finding, cause, trail = story.finding, story.cause, trail_of(story.finding)
    start = min(cause.at, story.onset) if cause else story.onset
    before = {who: number for number, (at, who, _) in enumerate(trail) if at < start}
    told = [n for n, (at, _, _) in enumerate(trail) if at >= start or n in before.values()]
    told = told[:_MOST_MOMENTS]
    moments = [StoryLine(*trail[number]) for number in told]
    folded = [StoryLine(*entry) for number, entry in enumerate(trail) if number not in told]
    faults_told = 0
    story.sequels = [
        fault
        for fault in clusters.faults_between(story.onset, finding.at)
        if fault.effective and not (cause and cause.fault is fault)
    ]
    sequels = story.sequels[:_MOST_SEQUELS]
    faults = [*clusters.faults_until(story.onset), *sequels, *clusters.faults_until(finding.at)]
    for fault in {id(each): each for each in faults}.values():
        is_cause = cause is not None and cause.fault is fault
        moment = StoryLine(
            fault.at, "fault", describe_fault(fault), "cause" if is_cause else "fault"
        )
        was_in_force = fault.at <= story.onset and ended_at(fault, story.onset) >= start
        if is_cause or was_in_force or any(fault is each for each in sequels):
            faults_told += 1
            moments.append(moment)
            moments += [StoryLine(*row, "fault") for row in ending_of(fault, finding.at)]
        else:
            folded.append(moment)
    if cause and not cause.fault:
        # The job's own trail has the answer to it, a moment later.
        echo = next((x for x in moments if x.who == HARNESS and x.at >= cause.at), None)
        if echo and echo.what.partition(" ")[0] == cause.text.partition(" ")[0]:
            moments.remove(echo)
        moments.append(StoryLine(cause.at, "operation", cause.text, "cause"))
    if takeover := finding.evidence.get("takeover"):
        moments.append(StoryLine(takeover, finding.node or "", "is seen to have taken the lead"))
    moments.append(StoryLine(finding.at, "finding", finding.check, "finding"))
    story.moments = sorted(moments, key=lambda moment: moment.at)
    story.folded = sorted(folded, key=lambda moment: moment.at)[-_MOST_FOLDED:]
    counts = {
        "other fault": clusters.count_faults_until(finding.at) - faults_told,
        "other change": len(trail) - len(told),
    }
    story.is_cut = sum(counts.values()) > len(story.folded)
    story.left_out = " and ".join(plural(count, noun) for noun, count in counts.items() if count)


def _window(story: Story) -> LogWindow:
    finding, cluster = story.finding, story.cluster
    start = min([story.onset - _AROUND, *(moment.at - 1 for moment in story.moments)])
    start = max(start, story.onset - _LONGEST_PAST, cluster.start)
    names = [str(name) for name in finding.evidence.get("job", {}).values() if name]
    return LogWindow(start, story.onset, min(finding.at + _AROUND, cluster.end + 0.001), names)


def _doubt(doubt: Doubt, clusters: Clusters) -> DoubtStory:
    if not doubt.at:
        return DoubtStory(doubt, [], None)
    cluster, names = clusters.at(doubt.at), (doubt.job or "").replace("(", "").replace(")", "")
    start, end = max(doubt.at - 2 * _AROUND, cluster.start), min(doubt.at + _AROUND, cluster.end)
    window = LogWindow(start, doubt.at, end + 0.001, names.removeprefix("job ").split())
    return DoubtStory(doubt, clusters.faults_during(doubt.at - _AROUND, doubt.at)[-5:], window)
