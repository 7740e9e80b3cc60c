"""This module guesses which findings are probably one cause."""

from chaos.history.result import Finding
from chaos.report.stories.clusters import Clusters

_NEAR = 2.0
_AFTERMATH = 30.0
"""For so long, a single event may be why its job goes wrong."""


def group_by_cause(findings: list[Finding], clusters: Clusters) -> list[list[int]]:
    """Returns groups of positions. Each group, and the list of them, keeps the given order."""
    groups: list[list[int]] = []
    for number, finding in enumerate(findings):
        near = [x for x in groups if any(_are_kin(finding, findings[n], clusters) for n in x)]
        groups = [group for group in groups if group not in near]
        groups.append(sorted([number, *(each for group in near for each in group)]))
    return sorted(groups)


def _are_kin(one: Finding, other: Finding, clusters: Clusters) -> bool:
    if clusters.at(one.at) != clusters.at(other.at):
        return False
    operation = one.evidence.get("operation")
    if operation and operation == other.evidence.get("operation"):
        return True
    return _meets(one, other, clusters) or _meets(other, one, clusters)


def _meets(one: Finding, other: Finding, clusters: Clusters) -> bool:
    """Tells whether one finding's job went wrong in the other's way too, before it cleared."""
    first = one.sightings[0]
    until = (one.cleared_at or clusters.at(one.at).end) if one.lasting else one.at + _AFTERMATH
    return "job" in one.evidence and any(
        each.subject == one.subject
        and clusters.at(each.at) == clusters.at(one.at)
        and first.since - _NEAR <= each.at
        and each.since <= until + _NEAR
        for each in other.sightings
    )
