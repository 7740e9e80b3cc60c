"""report.html: all that a run has to say, in one file."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from chaos.history.result import Finding, Result
from chaos.report.accounting import account_of_faults, account_of_jobs, what_it_cannot_show
from chaos.report.digest import Digest, digest_history
from chaos.report.life import Life, life_of
from chaos.report.outcome import fails_the_run, stories_of
from chaos.report.pages import render
from chaos.report.story import Story, describe_fault, replay_command
from chaos.report.timeline import timeline_data
from chaos.spec.problems import BadInput
from chaos.store.folder import write_whole
from chaos.store.logs import LogLine
from chaos.store.stored import StoredRun

REPORT = "report.html"
_TOLD, _LISTED, _WITH_OTHER_LIVES, _FAULTS = 40, 1000, 10, 200
_STACK = 6000
_SHOWN_APART = {"subjects", "job", "views", "trail", "stack", "waiver"}
_CHECK_ORDER = ("fail", "crashed", "waived", "pass", "not exercised", "not applicable", "off")


class _Card(NamedTuple):
    finding: Finding
    excuse: str
    """Why it does not fail the run, if it does not."""
    moments: list[tuple[float, str, str]]
    logs: list[LogLine]
    life: Life | None
    other_lives: dict[str, Life]
    stack: str
    facts: dict[str, Any]


def write_report(run: StoredRun, result: Result) -> Path:
    digest = digest_history(run, result)
    stories = stories_of(result, run)
    findings = [story.finding for story in stories[:_LISTED]]
    page = render(
        "report.html",
        ["page.css", "report.css"],
        ["page.js", "drawing.js", "timeline.js"],
        result=result,
        accounts=account_of_jobs(result),
        fault_accounts=account_of_faults(result),
        limits=what_it_cannot_show(result),
        description=_description(run),
        cards=[
            _card(story, result, digest, with_others=number < _WITH_OTHER_LIVES)
            for number, story in enumerate(stories[:_TOLD])
        ],
        untold=findings[_TOLD:],
        checks=sorted(result.checks.items(), key=lambda item: _CHECK_ORDER.index(item[1].status)),
        faults=[(fault.at, describe_fault(fault)) for fault in result.faults[:_FAULTS]],
        timeline=timeline_data(digest, result, findings),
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


def _card(story: Story, result: Result, digest: Digest, *, with_others: bool) -> _Card:
    finding, evidence = story.finding, story.finding.evidence
    trail = [(at, who, what) for at, who, what in evidence.get("trail", [])]
    trail = trail or [
        each for each in digest.trails.get(finding.subject, []) if each[0] <= finding.at
    ]
    moments = [(fault.at, "fault", describe_fault(fault)) for fault in story.faults]
    moments += [*trail, (finding.at, "finding", finding.check)]
    others = evidence.get("subjects", [])[1:] if with_others else []
    lives = {name: life_of(digest.trails.get(name, []), result.faults, 0) for name in others}
    excuse = "" if fails_the_run(result, finding) else "expected"
    return _Card(
        finding,
        "waived" if finding.waived else excuse,
        sorted(moments, key=lambda moment: moment[0]),
        story.logs,
        life_of(trail, story.faults, finding.at),
        {name: life for name, life in lives.items() if life},
        str(evidence.get("stack") or "")[:_STACK],
        {key: _plain(value) for key, value in evidence.items() if key not in _SHOWN_APART},
    )


def _plain(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
