"""Waivers accept known findings."""

import math
from collections import Counter
from fnmatch import fnmatchcase

from chaos.history.result import Finding, WaiverResult
from chaos.spec.promises import Waiver
from chaos.spec.scenario import Scenario


def matches(glob: str, signature: str) -> bool:
    """A signature with brackets can be pasted as it is."""
    return signature == glob or fnmatchcase(signature, glob)


def is_about(waiver: Waiver, signature: str) -> bool:
    return waiver.check in (None, signature.partition(" ")[0]) and matches(waiver.match, signature)


def is_waived(signature: str, scenario: Scenario, date: str) -> bool:
    """Tells whether one occurrence on that date is covered."""
    return any(
        _covers(each, signature, scenario) and not _has_expired(each, date)
        for each in scenario.waivers
    )


def _covers(waiver: Waiver, signature: str, scenario: Scenario) -> bool:
    """A target's waiver does not hide the known bug that an experiment is there to show."""
    expect = scenario.experiment.expect
    if expect and not _is_own(waiver, scenario):
        is_named = signature.partition(" ")[0] in expect.fail
        if is_named or any(matches(glob, signature) for glob in expect.match):
            return False
    return is_about(waiver, signature)


def _is_own(waiver: Waiver, scenario: Scenario) -> bool:
    return any(waiver is each for each in scenario.own_waivers)


def _has_expired(waiver: Waiver, date: str) -> bool:
    return bool(waiver.expires and waiver.expires < date[:10])


def apply_waivers(
    findings: list[Finding], doubted: Counter[str], scenario: Scenario, date: str
) -> tuple[list[WaiverResult], set[str]]:
    """Marks the findings that are covered, and also returns the signatures whose doubts are.

    `doubted` counts the doubts of each signature. `date` is the run's, so a verdict never ages.
    """
    for finding in findings:
        finding.waived = False
        finding.evidence.pop("waiver", None)
    results, covered = [], set[str]()
    for waiver in scenario.waivers:
        matched = [each for each in findings if _covers(waiver, each.signature, scenario)]
        suspected = [signature for signature in doubted if _covers(waiver, signature, scenario)]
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
        # A target lists the known bugs of all its experiments, and few runs meet them all.
        if matched or suspected or _is_own(waiver, scenario):
            results.append(result)
    return results, covered
