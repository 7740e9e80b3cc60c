"""report.html has all that a run has to say, in one file."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from chaos.history.ledger import Execution
from chaos.history.result import Finding, Result
from chaos.report.pages.digest import Digest, digest_history
from chaos.report.pages.life import Life, life_of
from chaos.report.pages.log_view import log_view
from chaos.report.pages.sieve import LIVES
from chaos.report.pages.templates import render
from chaos.report.pages.timeline import timeline_data
from chaos.report.stories.cause import Trail, trail_of
from chaos.report.stories.clusters import Clusters
from chaos.report.stories.story import TOLD, Stories, Story, tell
from chaos.report.stories.story_text import verdict_on
from chaos.report.wording.accounting import account_of_faults, account_of_jobs, what_it_cannot_show
from chaos.report.wording.outcome import excuse_of
from chaos.report.wording.recovery import MILESTONES
from chaos.report.wording.words import describe_fault, replay_command
from chaos.spec.problems import BadInput
from chaos.spec.text import one_line
from chaos.store.folder import write_whole
from chaos.store.stored import StoredRun

REPORT = "report.html"
_LISTED, _WITH_OTHER_LIVES, _FAULTS = 1000, 10, 200
_STACK = 6000
_SHOWN_APART = {"subjects", "job", "views", "trail", "stack", "waiver", "operation", "takeover"}
_RISING = {"leak": "lasting tasks", "growth": "value at rest"}
_CHECK_ORDER = ("fail", "crashed", "waived", "pass", "not exercised", "not applicable", "off")


class _Card(NamedTuple):
    story: Story
    excuse: str
    """This says why the finding does not fail the run, if it does not."""
    verdict: list[tuple[str, str]]
    life: Life | None
    other_lives: list[tuple[str, Life]]
    stack: str
    facts: dict[str, str]


def write_report(run: StoredRun, result: Result, stories: Stories | None = None) -> Path:
    digest, stories = digest_history(run, result), stories or tell(result, run)
    listed = stories.findings[:_LISTED]
    groups: list[list[_Card]] = []
    for story in listed[:TOLD]:
        groups += [] if story.follows else [[]]
        groups[-1].append(_card(story, result, digest, stories.clusters))
    page = render(
        "report.html",
        ["page.css", "report.css"],
        ["page.js", "drawing.js", "timeline.js", "pointer.js", "logs.js", "report.js"],
        result=result,
        accounts=account_of_jobs(result),
        fault_accounts=account_of_faults(result),
        limits=what_it_cannot_show(result),
        description=_description(run),
        groups=groups,
        untold=listed[TOLD:],
        doubts=stories.doubts,
        unlike=stories.unlike,
        nodes=digest.nodes,
        milestones=MILESTONES,
        describe_fault=describe_fault,
        checks=sorted(result.checks.items(), key=lambda item: _CHECK_ORDER.index(item[1].status)),
        faults=result.faults[:_FAULTS],
        data=timeline_data(digest, result, listed, stories.doubts) | _logs(stories, digest.nodes),
        history_problem=_history_problem(digest, result),
        replay=replay_command(result) if result.path else "",
    )
    write_whole(run.path / REPORT, page)
    return run.path / REPORT


def _description(run: StoredRun) -> str:
    with suppress(BadInput):
        return run.scenario.experiment.description
    return ""


def _history_problem(digest: Digest, result: Result) -> str:
    ends_early = digest.end < result.seconds - 0.01
    return digest.problem or (f"it ends at {digest.end:.1f}s" if ends_early else "")


def _logs(stories: Stories, nodes: list[str]) -> dict[str, Any]:
    views = {}
    for story in stories.findings:
        marks = [(x.at, "operation", x.what) for x in story.moments if x.who == "operation"]
        marks += [(story.onset, "finding", "first seen to be wrong")]
        marks += [(story.finding.at, "finding", f"found {story.finding.check}")]
        if story.logs:
            views[f"finding-{story.number}"] = log_view(story.logs, nodes, stories.clusters, marks)
    for number, (doubt, _, window) in enumerate(stories.doubts, 1):
        if window:
            marks = [(doubt.at, "doubt", doubt.message)]
            views[f"doubt-{number}"] = log_view(window, nodes, stories.clusters, marks)
    return {"nodes": [one_line(node, 60) for node in nodes], "logs": views}


def _card(story: Story, result: Result, digest: Digest, clusters: Clusters) -> _Card:
    finding, evidence = story.finding, story.finding.evidence

    def seen(subject: str, at: float) -> Trail:
        return [x for x in digest.trails.get((clusters.at(at).number, subject), []) if x[0] <= at]

    def runs(subject: str, at: float) -> list[Execution]:
        return list(digest.runs.get((clusters.at(at).number, subject), {}).values())

    others = finding.sightings[1:LIVES] if story.number <= _WITH_OTHER_LIVES else []
    lives = [
        (x.subject, life_of(seen(x.subject, x.at), runs(x.subject, x.at), clusters, x.since, x.at))
        for x in others
    ]
    trail = trail_of(finding) or seen(finding.subject, finding.at)
    return _Card(
        story,
        excuse_of(result, finding),
        list(verdict_on(story)),
        life_of(
            trail, runs(finding.subject, finding.at), clusters, story.onset, finding.at, story.cause
        ),
        [(subject, life) for subject, life in lives if life],
        str(evidence.get("stack") or "")[:_STACK],
        dict(_facts(finding)),
    )


def _facts(finding: Finding) -> Iterator[tuple[str, str]]:
    """Yields the evidence that has no place of its own on the card, each with its label."""
    evidence = dict(finding.evidence)
    if finding.check in _RISING and (counts := evidence.pop("counts", None)):
        rise = " to ".join(f"{count:,.10g}" for count in counts)
        later = f", and later to {evidence.pop('peak'):,.10g}" if "peak" in evidence else ""
        yield _RISING[finding.check], f"rose from {rise} until this was found{later}"
    yield from ((key, _plain(value)) for key, value in evidence.items() if key not in _SHOWN_APART)


def _plain(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
