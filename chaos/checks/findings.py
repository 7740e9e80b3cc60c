"""Symptoms that fell due, grouped by signature."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

from chaos.checks.symptom import Symptom
from chaos.checks.watch import Moment
from chaos.history.jobs import Job, same_attempt
from chaos.history.nodes import NEVER
from chaos.history.result import Finding, Sighting
from chaos.spec.target import Target

_SUBJECTS, _REPEATS = 10, 50


class Findings:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._by_signature: dict[str, Finding] = {}
        self.sightings = 0
        self._followed: dict[tuple[str, Hashable], list[Finding]] = defaultdict(list)
        """This cluster's lasting ones, by check and by the key that tells of them."""

    def all(self) -> list[Finding]:
        return sorted(self._by_signature.values(), key=lambda each: each.at)

    def add(
        self, check: str, symptom: Symptom, since: float | None, moment: Moment, key: Hashable
    ) -> Finding | None:
        """Returns the finding if its signature is new. With no `key`, it is a single event."""
        group = self._target.group_of(symptom.node) if symptom.node else "cluster"
        signature = f"{check} on {group}: {symptom.reason}"
        self.sightings += 1
        since = since if since and since > NEVER else moment.now
        if finding := self._by_signature.get(signature):
            _note_repeat(finding, Sighting(symptom.subject, since, moment.now))
            is_followed = any(x is finding for x in self._followed.get((check, key), ()))
            if is_followed and symptom.job and symptom.subject == finding.subject:
                finding.cleared_at = None  # It was only out of sight, as while its node was down.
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
            since=since,
            round=moment.round,
            lasting=key is not None,
        )
        if key is not None:
            self._followed[check, key].append(finding)
        return finding

    def follow(
        self, check: str, key: Hashable, is_open: Callable[[Hashable, str], bool], now: float
    ) -> None:
        """Notes which of the findings under a key have cleared."""
        for finding in self._followed.get((check, key), ()):
            if finding.cleared_at is None and not is_open(key, finding.subject):
                finding.cleared_at = now

    def leave_cluster(self) -> None:
        self._followed.clear()


def _note_repeat(finding: Finding, sighting: Sighting) -> None:
    finding.count += 1
    subjects = finding.evidence["subjects"]
    if len(subjects) < _SUBJECTS and sighting.subject not in subjects:
        subjects.append(sighting.subject)
    if len(finding.repeats) < _REPEATS:
        finding.repeats.append(sighting)


def _evidence(symptom: Symptom) -> dict[str, Any]:
    evidence: dict[str, Any] = {"subjects": [symptom.subject], **(symptom.evidence or {})}
    if job := symptom.job:
        evidence["job"] = {"id": job.id, "key": job.key}
        evidence["views"] = {node: row.shown for node, row in job.views.items()}
        evidence["trail"] = [list(entry) for entry in job.trail]
        if retries := max((move.row.retries or 0 for move in job.moves), default=0):
            evidence["retries"] = retries
        if job.ticket and job.ticket.workers and _was_just_requeued(job):
            evidence["requeued from"] = sorted(job.ticket.workers)
    return evidence


def _was_just_requeued(job: Job) -> bool:
    if len(job.moves) < 2:
        return False
    before, now = (move.row for move in job.moves[-2:])
    return before.state == "running" and (now.state == "pending" or not same_attempt(before, now))
