"""Symptoms that fell due, grouped by signature."""

from typing import Any

from chaos.checks.symptom import Symptom
from chaos.checks.watch import Moment
from chaos.history.nodes import NEVER
from chaos.history.result import Finding
from chaos.spec.target import Target

_SUBJECTS = 10


class Findings:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._by_signature: dict[str, Finding] = {}

    def all(self) -> list[Finding]:
        return sorted(self._by_signature.values(), key=lambda each: each.at)

    def add(
        self, check: str, symptom: Symptom, since: float | None, moment: Moment
    ) -> Finding | None:
        """Returns the finding if its signature is new."""
        group = self._target.group_of(symptom.node) if symptom.node else "cluster"
        signature = f"{check} on {group}: {symptom.reason}"
        if finding := self._by_signature.get(signature):
            finding.count += 1
            subjects = finding.evidence["subjects"]
            if len(subjects) < _SUBJECTS and symptom.subject not in subjects:
                subjects.append(symptom.subject)
            return None
        finding = self._by_signature[signature] = Finding(
            check,
            symptom.node,
            symptom.subject,
            1,
            moment.now,
            symptom.summary,
            signature,
            evidence=_evidence(symptom),
            since=since if since and since > NEVER else moment.now,
            round=moment.round,
        )
        return finding


def _evidence(symptom: Symptom) -> dict[str, Any]:
    evidence: dict[str, Any] = {"subjects": [symptom.subject], **(symptom.evidence or {})}
    if job := symptom.job:
        evidence["job"] = {"id": job.id, "key": job.key}
        evidence["views"] = {node: row.shown for node, row in job.views.items()}
        evidence["trail"] = [list(entry) for entry in job.trail]
    return evidence
