"""This module guesses which fault or operation most likely made a finding go wrong."""

from collections.abc import Iterator
from typing import NamedTuple

from chaos.faults.registry import ACTIONS
from chaos.history.result import FaultResult, Finding
from chaos.report.wording.words import describe_fault, ended_at, span_of

Trail = list[tuple[float, str, str]]
HARNESS = "harness"
_READ_LAG, _FADE = 1.0, 2.0
"""A fault's share of the blame is whole for so long after its end, and then halves in so long."""
_EFFECTS = {step.KIND: step.EFFECT for step in ACTIONS}


class Culprit(NamedTuple):
    at: float
    until: float
    text: str
    fault: FaultResult | None = None
    """This is None for an operation on a job."""

    def told_from(self, onset: float) -> str:
        gap = onset - self.until
        return f"{self.text}, {span_of(gap)} earlier" if gap >= 0.1 else self.text


def trail_of(finding: Finding) -> Trail:
    return [(at, who, what) for at, who, what in finding.evidence.get("trail", [])]


def onset_of(finding: Finding) -> float:
    return finding.since or finding.at


def likely_cause(finding: Finding, faults: list[FaultResult]) -> Culprit | None:
    """`faults` are those of the finding's cluster that began before it went wrong."""
    if operation := finding.evidence.get("operation"):
        return Culprit(operation[0], operation[0], operation[1])
    onset = onset_of(finding)
    suspects = [*_operations(finding, onset)]
    if finding.check != "operations":
        # A fault that could not be proven may have worked all the same.
        for fault in [each for each in faults if each.effective] or faults:
            cause = Culprit(fault.at, ended_at(fault, onset), describe_fault(fault), fault)
            suspects.append((_nearness(fault, finding) * _force(fault, finding), cause))

    def rank(suspect: tuple[float, Culprit]) -> tuple[float, float]:
        blame, cause = suspect
        return blame / (1 + max(onset - cause.until - _READ_LAG, 0) / _FADE), cause.at

    return max(suspects, key=rank)[1] if suspects else None


def _operations(finding: Finding, onset: float) -> Iterator[tuple[float, Culprit]]:
    for at, who, what in trail_of(finding):
        if who == HARNESS and at <= onset and not what.startswith("submit "):
            operation, _, rest = what.partition(" ")
            yield 0.9, Culprit(at, at, f"{operation} of {finding.subject} {rest}")


def _nearness(fault: FaultResult, finding: Finding) -> float:
    """A fault knows its nodes' roles only as they were when it began."""
    views = {who: what for at, who, what in trail_of(finding) if at <= onset_of(finding)}
    parties = {finding.node, *(who for who, what in views.items() if what != "not listed")}
    ends = [fault.nodes, fault.others] if fault.others else [fault.nodes]
    if finding.node in fault.nodes or all(parties.intersection(end) for end in ends):
        return 1.0
    roles = {fault.roles.get(node, "").rpartition(" ")[2] for node in fault.nodes}
    return 0.8 if "leader" in roles else 0.25 if roles == {"follower"} else 0.6


def _force(fault: FaultResult, finding: Finding) -> float:
    """A requeue points to what took the worker away, and a takeover to what took the leader."""
    effect = _EFFECTS.get(fault.kind)
    if effect not in ("down", "paused", "cut"):
        return 0.4 if effect == "slow" else 1.0
    hit = {*fault.nodes, *(fault.others if effect == "cut" else [])}
    deposes = fault.at <= finding.evidence.get("takeover", 0) and any(
        node != finding.node and fault.roles.get(node, "").endswith("leader")
        for node in fault.nodes
    )
    if hit.intersection(finding.evidence.get("requeued from", [])):
        return 2.0
    return 1.5 if deposes else 1.0
