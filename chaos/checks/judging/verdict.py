"""This module leads from findings and doubts to a verdict and an exit status."""

import msgspec

from chaos.checks.judging.waivers import matches
from chaos.history.result import INCONCLUSIVE, PASS, VIOLATION, Doubt, Finding, Result, Verdict
from chaos.spec.experiment import Expect

_STATUSES = {"pass": PASS, "fail": VIOLATION, "inconclusive": INCONCLUSIVE}
HARNESS_TROUBLE = ("internal", "unready", "speed")
"""No finding makes up for doubts of these kinds."""


def verdict(findings: list[Finding], doubts: list[Doubt]) -> Verdict:
    if any(not finding.waived for finding in findings):
        return "fail"
    return "inconclusive" if doubts else "pass"


def set_exit_status(result: Result, expect: Expect | None) -> None:
    """Sets the exit status, and says how the outcome differs from what was expected."""
    result.exit = _STATUSES[result.verdict] if expect is None else _meet(result, expect)
    result.expected = result.exit == PASS


def only_missed(result: Result) -> bool:
    """Tells whether all that is amiss is that an expected finding did not show."""
    trouble = any(doubt.kind in HARNESS_TROUBLE for doubt in result.doubt_details)
    return bool(result.missing) and not (result.surprises or trouble)


def as_a_series(results: list[Result]) -> list[Result]:
    """One run that meets `expect` excuses those of the same experiment that only missed it."""
    if not any(result.expect and result.expected for result in results):
        return results
    return [
        msgspec.structs.replace(result, exit=PASS, expected=True) if only_missed(result) else result
        for result in results
    ]


def fails_the_run(finding: Finding, expect: Expect | None) -> bool:
    return not (finding.waived or (expect and _allows(expect, finding.signature)))


def _meet(result: Result, expect: Expect) -> int:
    result.expect = expect.fail or expect.match
    wanted = [each for each in result.findings if each.check in expect.fail or not expect.fail]
    checks = [name for name in expect.fail if all(each.check != name for each in wanted)]
    globs = [
        glob for glob in expect.match if not any(matches(glob, each.signature) for each in wanted)
    ]
    result.missing = checks + globs
    result.surprises = sorted({x.check for x in result.findings if fails_the_run(x, expect)})
    result.unmet = [f"{name} found nothing" for name in checks]
    result.unmet += [f"no signature matches '{glob}'" for glob in globs]
    result.unmet += [f"{name} failed too" for name in result.surprises]
    if result.surprises:
        return VIOLATION
    if result.missing:
        return INCONCLUSIVE if result.doubts else VIOLATION
    if why := _why_unproven(result, expect):
        result.unmet.append(why)
        return INCONCLUSIVE
    return PASS


def _allows(expect: Expect, signature: str) -> bool:
    named = signature.partition(" ")[0] in (*expect.fail, *expect.may_fail)
    return named or any(matches(glob, signature) for glob in expect.match)


def _is_grave(doubt: Doubt, expect: Expect) -> bool:
    """Neither a hazard nor an early end may turn a finding that would be a surprise into a pass."""
    if doubt.signature:
        return doubt.kind in ("overload", "fault") and not _allows(expect, doubt.signature)
    return doubt.kind in (*HARNESS_TROUBLE, "fault", "stopped")


def _why_unproven(result: Result, expect: Expect) -> str:
    """A known bug is reproduced only if the steps that should bring it about really happened."""
    if result.faults and not any(fault.effective for fault in result.faults):
        return "the finding may have another cause: no fault took effect"
    grave = (each for each in result.doubt_details if _is_grave(each, expect))
    return next(
        (f"what was expected showed, but so did a doubt: {each.message}" for each in grave), ""
    )
