"""Every report uses these words for what a result means."""

from chaos.history.result import PASS, Finding, Result
from chaos.spec.text import plural


def outcome(result: Result) -> str:
    """Returns the verdict, and what `expect` made of it."""
    if result.exit != PASS and result.unmet:
        return f"{result.verdict}, not as expected"
    if result.exit == PASS and (result.expect or result.verdict != "pass"):
        return f"{result.verdict}, {'expected finding missed' if result.unmet else 'as expected'}"
    return result.verdict


def reason(result: Result) -> str:
    """Says why the run ended as it did, in a few words."""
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
    if result.waived_doubts:
        return f"{plural(len(result.waived_doubts), 'doubt')}, waived"
    return "no finding and no doubt"


def fails_the_run(result: Result, finding: Finding) -> bool:
    """Is False for a finding that is waived, or that `expect` allows."""
    if finding.waived or result.exit == PASS:
        return False
    return not result.expect or finding.check in result.surprises


def excuse_of(result: Result, finding: Finding) -> str:
    """Says why a finding does not fail its run, or nothing if it does."""
    return "" if fails_the_run(result, finding) else "waived" if finding.waived else "expected"


def gravest_first(result: Result) -> list[Finding]:
    """Returns the findings in the order that gives them their numbers."""
    return sorted(result.findings, key=lambda each: (each.waived, not fails_the_run(result, each)))
