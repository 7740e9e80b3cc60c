"""From findings and doubts to a verdict and an exit status."""

from chaos.history.result import INCONCLUSIVE, PASS, VIOLATION, Finding, Verdict
from chaos.spec.experiment import Expect


def verdict(findings: list[Finding], doubts: list[str]) -> Verdict:
    if any(not finding.waived for finding in findings):
        return "fail"
    return "inconclusive" if doubts else "pass"


def exit_status(
    findings: list[Finding], doubts: list[str], expect: Expect | None
) -> tuple[int, list[str]]:
    """The status, and how the outcome differs from what was expected."""
    if expect is None:
        statuses = {"pass": PASS, "fail": VIOLATION, "inconclusive": INCONCLUSIVE}
        return statuses[verdict(findings, doubts)], []
    found = {finding.check for finding in findings}
    missing = [check for check in expect.fail if check not in found]
    unwaived = {finding.check for finding in findings if not finding.waived}
    surprises = sorted(unwaived - {*expect.fail, *expect.may_fail})
    unmet = [f"{check} found nothing" for check in missing]
    unmet += [f"{check} failed too" for check in surprises]
    if not unmet:
        return PASS, []
    return INCONCLUSIVE if doubts and not surprises else VIOLATION, unmet
