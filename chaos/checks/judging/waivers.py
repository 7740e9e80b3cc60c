"""Accepting known findings."""

import math
from collections import Counter
from fnmatch import fnmatchcase

from chaos.history.result import Finding, WaiverResult
from chaos.spec.promises import Waiver


def matches(glob: str, signature: str) -> bool:
    """A signature with brackets can be pasted as it is."""
    return signature == glob or fnmatchcase(signature, glob)


def is_about(waiver: Waiver, signature: str) -> bool:
    return waiver.check in (None, signature.partition(" ")[0]) and matches(waiver.match, signature)


def is_waived(signature: str, waivers: list[Waiver], date: str) -> bool:
    """Whether one occurrence on that date is covered."""
    return any(is_about(each, signature) and not _has_expired(each, date) for each in waivers)


def _has_expired(waiver: Waiver, date: str) -> bool:
    return bool(waiver.expires and waiver.expires < date[:10])


def apply_waivers(
    findings: list[Finding], doubted: Counter[str], waivers: list[Waiver], date: str
) -> tuple[list[WaiverResult], set[str]]:
    """Marks the findings that are covered, and also returns the signatures whose doubts are.

    `doubted` counts the doubts of each signature. `date` is the run's, so a verdict never ages.
    """
    for finding in findings:
        finding.waived = False
        finding.evidence.pop("waiver", None)
    results, covered = [], set[str]()
    for waiver in waivers:
        matched = [finding for finding in findings if is_about(waiver, finding.signature)]
        suspected = [signature for signature in doubted if is_about(waiver, signature)]
        most = math.inf if waiver.at_most is None else waiver.at_most
        found = sum(each.count for each in matched)
        result = WaiverResult(waiver.match, waiver.reason, "used", waiver.ticket)
        if _has_expired(waiver, date):
            result.status = "expired"
        elif not (matched or suspected):
            result.status = "unused"
        elif found > most:
            result.status = "exceeded"
        else:
            for finding in matched:
                finding.waived = True
                finding.evidence["waiver"] = waiver.reason
            # Without the hazards, the doubts would have been findings beyond its limit.
            if found + sum(doubted[signature] for signature in suspected) <= most:
                covered.update(suspected)
        results.append(result)
    return results, covered
