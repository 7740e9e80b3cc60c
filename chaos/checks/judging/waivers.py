"""Accepting known findings."""

from fnmatch import fnmatchcase

from chaos.history.result import Finding, WaiverResult
from chaos.spec.promises import Waiver


def matches(glob: str, signature: str) -> bool:
    """A signature with brackets can be pasted as it is."""
    return signature == glob or fnmatchcase(signature, glob)


def is_about(waiver: Waiver, signature: str) -> bool:
    return waiver.check in (None, signature.partition(" ")[0]) and matches(waiver.match, signature)


def is_waived(signature: str, waivers: list[Waiver], date: str) -> bool:
    """For one occurrence on that date."""
    return any(is_about(each, signature) and not _has_expired(each, date) for each in waivers)


def _has_expired(waiver: Waiver, date: str) -> bool:
    return bool(waiver.expires and waiver.expires < date[:10])


def apply_waivers(findings: list[Finding], waivers: list[Waiver], date: str) -> list[WaiverResult]:
    """Marks the findings that are covered. `date` is the run's, so a stored verdict never ages."""
    for finding in findings:
        finding.waived = False
        finding.evidence.pop("waiver", None)
    results = []
    for waiver in waivers:
        matched = [finding for finding in findings if is_about(waiver, finding.signature)]
        result = WaiverResult(waiver.match, waiver.reason, "used", waiver.ticket)
        if _has_expired(waiver, date):
            result.status = "expired"
        elif not matched:
            result.status = "unused"
        elif waiver.at_most is not None and sum(each.count for each in matched) > waiver.at_most:
            result.status = "exceeded"
        else:
            for finding in matched:
                finding.waived = True
                finding.evidence["waiver"] = waiver.reason
        results.append(result)
    return results
