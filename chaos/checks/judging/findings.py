"""The symptoms that fell due are grouped here by signature."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

from chaos.checks.symptoms.symptom import Symptom
from chaos.checks.symptoms.watch import Circumstances
from chaos.history.jobs import Job, same_attempt
from chaos.history.nodes import NEVER
from chaos.history.result import Finding, Sighting
from chaos.history.state import State
from chaos.history.ticket import Ticket
from chaos.spec.target import Target

SUBJECTS = 10
"""A finding names so many of its subjects."""
_REPEATS, _MOST_REPEATS, _APART = 50, 2000, 60.0
"""Beyond the first few, a repeat is kept if it is in a new round, or so long after the last."""
_SHORTLY = 10.0


def signature_of(check: str, symptom: Symptom, target: Target) -> str:
    group = target.group_of(symptom.node) if symptom.node else "cluster"
    return f"{check} on {group}: {symptom.reason}"


class Findings:
    _state: State

    def __init__(self) -> None:
        self._by_signature: dict[str, Finding] = {}
        self._of_this_cluster: set[str] = set()
        """No earlier cluster showed these signatures."""
        self.sightings = 0
        self._followed: dict[tuple[str, Hashable], list[Finding]] = defaultdict(list)
        """These are this cluster's lasting findings, by check and by the key that tells of them."""
        self._keys: dict[str, Hashable] = {}
        """This holds the key that tells of each signature."""

    def all(self) -> list[Finding]:
        return sorted(self._by_signature.values(), key=lambda each: each.at)

    def add(
        self,
        check: str,
        symptom: Symptom,
        since: float | None,
        moment: Circumstances,
        key: Hashable,
    ) -> Finding | None:
        """Returns the finding if its signature is new. With no `key`, it is a single event."""
        signature = signature_of(check, symptom, self._state.target)
        self.sightings += 1
        since = since if since and since > NEVER else moment.now
        sighting = Sighting(symptom.subject, since, moment.now, symptom.node, moment.round)
        if (finding := self._by_signature.get(signature)) is None:
            finding = Finding(check, None, "", 1, moment.now, "", signature, round=moment.round)
            self._by_signature[signature] = finding
            self._of_this_cluster.add(signature)
            self._tell_of(finding, symptom, since, key)
            return finding
        if moment.now == finding.at and since < finding.since:
            # Of those that fall due together, the first to go wrong is the nearest to the cause.
            sighting = finding.sightings[0]
            self._tell_of(finding, symptom, since, key)
        elif symptom.job and symptom.subject == finding.subject and signature in self._keys:
            finding.cleared_at = None  # It was only out of sight, as while its node was down.
        elif signature in self._of_this_cluster and finding.cleared_at is None:
            _follow_rise(finding, symptom)
        _note_repeat(finding, sighting)
        return None

    def _tell_of(self, finding: Finding, symptom: Symptom, since: float, key: Hashable) -> None:
        others = [x for x in finding.evidence.get("subjects", []) if x != symptom.subject]
        finding.node, finding.subject = symptom.node, symptom.subject
        finding.summary, finding.since, finding.lasting = symptom.summary, since, key is not None
        finding.evidence = _evidence(symptom) | _takeover(self._state, symptom.node, since)
        finding.evidence["subjects"] += others[: SUBJECTS - 1]
        if key is not None:
            self._keys[finding.signature] = key
            self._followed[finding.check, key].append(finding)

    def follow(
        self, check: str, key: Hashable, is_open: Callable[[Hashable, str], bool], now: float
    ) -> None:
        """Notes which of the findings under a key have cleared."""
        for finding in self._followed.get((check, key), ()):
            is_its_own = self._keys[finding.signature] == key
            if is_its_own and finding.cleared_at is None and not is_open(key, finding.subject):
                finding.cleared_at = now

    def begin_cluster(self, state: State) -> None:
        self._state = state
        self._of_this_cluster.clear()
        self._keys.clear()
        self._followed.clear()


def _takeover(state: State, node: str | None, since: float) -> dict[str, float]:
    """Returns when the node took the lead from another, if that was shortly before."""
    election = state.authority.election_of(node or "")
    terms = [each for each in election.leaders if each[0] <= since] if election else []
    is_new = len(terms) > 1 and terms[-1][1] == node and since - terms[-1][0] < _SHORTLY
    return {"takeover": terms[-1][0]} if is_new else {}


def _follow_rise(finding: Finding, symptom: Symptom) -> None:
    """A count that goes on rising is one finding, which tells of all of the rise."""
    is_the_same = (symptom.node, symptom.subject) == (finding.node, finding.subject)
    if not (symptom.retell and symptom.evidence and is_the_same):
        return
    counts, count = finding.evidence["counts"], symptom.evidence["counts"][-1]
    if count > finding.evidence.get("peak", counts[-1]):
        finding.evidence["peak"], finding.summary = count, symptom.retell(counts[0], count)


def _note_repeat(finding: Finding, sighting: Sighting) -> None:
    finding.count += 1
    subjects = finding.evidence["subjects"]
    if len(subjects) < SUBJECTS and sighting.subject not in subjects:
        subjects.append(sighting.subject)
    repeats = finding.repeats
    if len(repeats) < _REPEATS or (
        len(repeats) < _MOST_REPEATS
        and (sighting.round != repeats[-1].round or sighting.at - repeats[-1].at >= _APART)
    ):
        repeats.append(sighting)


def _evidence(symptom: Symptom) -> dict[str, Any]:
    evidence: dict[str, Any] = {"subjects": [symptom.subject], **(symptom.evidence or {})}
    if job := symptom.job:
        evidence["job"] = {"id": job.id, "key": job.key}
        evidence["views"] = {node: row.shown for node, row in job.views.items()}
        evidence["trail"] = [list(entry) for entry in job.trail]
        if retries := max((move.row.retries or 0 for move in job.moves), default=0):
            evidence["most retries"] = retries
        if job.ticket and job.ticket.workers and (how := _how_it_left_its_worker(job, job.ticket)):
            evidence[how] = sorted(job.ticket.workers)
    return evidence


def _how_it_left_its_worker(job: Job, ticket: Ticket) -> str:
    """The answer is empty unless the job's last move took it from a run that had not ended."""
    if len(job.moves) < 2 or job.moves[-2].row.state != "running":
        return ""
    (started_at, before), (left_at, now) = job.moves[-2:]
    is_evicted = now.state == "pending" or not same_attempt(before, now)
    # A hold may evict a job, and its release may come before the next read.
    was_held = ticket.held_at is not None and started_at <= ticket.held_at <= left_at
    if now.state == "held" or (is_evicted and was_held):
        return "held while on"
    return "requeued from" if is_evicted else ""
