"""What a result means for its reader, in the same words in every report."""

from pathlib import Path

import msgspec

from chaos.history.result import PASS, FaultResult, Finding, Result
from chaos.report.story import Story, stories
from chaos.spec.problems import BadInput
from chaos.spec.text import plural
from chaos.store.stored import StoredRun

_LOG_EXCERPTS = 100


def outcome(result: Result) -> str:
    """The verdict, and what `expect` made of it."""
    if result.exit != PASS and result.unmet:
        return f"{result.verdict}, not as expected"
    if result.exit == PASS and (result.expect or result.verdict != "pass"):
        return f"{result.verdict}, {'expected finding missed' if result.unmet else 'as expected'}"
    return result.verdict


def reason(result: Result) -> str:
    """Why the run ended as it did, in a few words."""
    if result.unmet:
        return "; ".join(result.unmet)
    if violations := result.violations:
        checks = dict.fromkeys(finding.check for finding in violations)
        return f"{plural(len(violations), 'finding')}: {', '.join(checks)}"
    if result.doubts:
        more = len(result.doubts) - 1
        return result.doubts[0] + (f" (and {plural(more, 'more doubt')})" if more else "")
    if result.exit != PASS:
        return f"the run ended with status {result.exit}"
    if result.findings:
        return f"{plural(len(result.findings), 'finding')}, waived"
    return "no finding and no doubt"


def fails_the_run(result: Result, finding: Finding) -> bool:
    """False for a finding that is waived, or that `expect` allows."""
    if finding.waived or result.exit == PASS:
        return False
    return not result.expect or finding.check in result.surprises


def stories_of(result: Result, run: StoredRun | None = None) -> list[Story]:
    """Every finding's story, the gravest first. If the run cannot be read, they have no logs."""
    findings = sorted(result.findings, key=lambda f: (f.waived, not fails_the_run(result, f)))
    told: list[Story] = []
    if findings and (run or result.path):
        first = msgspec.structs.replace(result, findings=findings[:_LOG_EXCERPTS])
        try:
            told = stories(run or StoredRun(Path(result.path)), first)
        except (BadInput, OSError, ValueError):
            told = []
    return told + [
        Story(finding, [fault for fault in result.faults if fault.at <= finding.at][-5:], [])
        for finding in findings[len(told) :]
    ]


def ended_at(fault: FaultResult, otherwise: float) -> float:
    """An operation that stops no node has no end on record, as it is over at once."""
    if fault.until is not None:
        return fault.until
    return fault.at if fault.kind == "do" and not fault.others else otherwise


def span_of(seconds: float) -> str:
    """A length of time, as precise as a reader needs."""
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60:02}m"
