"""Users' checks look at a snapshot of plain data. Here are their base class and what runs them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from chaos.checks.invariants.base import Invariant, Later
from chaos.checks.symptoms.symptom import Lasts, Reading, Symptom
from chaos.history.events import JobsPoll
from chaos.history.nodes import NEVER
from chaos.history.reads import due_reads
from chaos.history.result import Doubt
from chaos.history.snapshot import JobSnapshot, Scene
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks

_TOPICS = ("jobs", "workers", "metrics")


@dataclass(frozen=True)
class Violation:
    """A violation is something that is wrong now.

    It becomes a finding if it outlasts the check's grace.
    """

    subject: str
    """This says what is wrong, such as "job 17". Keep it the same from one look to the next."""
    reason: str
    """This says why, with no ids or times, since findings with the same reason are grouped."""
    node: str | None = None


class Check:
    """Subclass this, and register it under the entry point group `schedchaos.checks`."""

    def look(self, cluster: dict[str, Any]) -> Iterable[Violation]:
        """Says what is wrong in a snapshot of `leader`, `jobs`, `workers`, `metrics`, `ledger`."""
        raise NotImplementedError


class SnapshotInvariant(Invariant):
    """This takes a scene whenever an authority has been read, and has it looked at later."""

    LAGS = True
    EVENTS = (JobsPoll,)
    EAGER = True

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._held: dict[str, dict[str, JobSnapshot]] = {}
        """Each part objects to these jobs, which stay in its sight once they have finished."""

    def see(self, event: JobsPoll, changes: Changes) -> Iterator[Later]:
        state = self.state
        if event.node not in state.authority.deciders:
            return
        self.examined += event.outcome == "ok"
        reads = {topic: [event.start] for topic in _TOPICS}
        reads["jobs"].append(state.read_at(event.node, "jobs"))
        for node, topic in due_reads(state):
            poll = state.nodes[node].last.get(topic)
            if topic in reads and not (poll and poll.outcome == "standby"):
                reads[topic].append(state.read_at(node, topic))
        read_at = {topic: min(times) for topic, times in reads.items()}
        yield Later(partial(self.look, Scene.of(state), read_at))

    def look(self, scene: Scene, read_at: dict[str, float]) -> list[Reading | Doubt]:
        raise NotImplementedError

    def sightings(self, part: str, scene: Scene) -> dict[str, JobSnapshot]:
        # A job that is in no scene any more has been retired, and so no longer changes.
        finished = {
            key: JobSnapshot(job, runs, job)
            for key, (_, runs, job) in self._held.get(part, {}).items()
            if key not in scene.unknown
        }
        return finished | scene.jobs

    def reading(
        self,
        part: str,
        violations: Iterable[Violation],
        scene: Scene,
        seen: float,
        grace: float,
        evidence: Iterable[str] = (),
    ) -> Reading:
        """`evidence` names more jobs to keep in sight, for a violation that is about no one job."""
        sightings = self.sightings(part, scene)
        by_subject = {each.job.subject: each for each in sightings.values()}
        held = {key: each for key, each in self._held.get(part, {}).items() if key in scene.unknown}
        reported = {each.subject for each in self.watch.reported_under(part)}
        symptoms = []
        for violation in violations:
            subject, reason = str(violation.subject), str(violation.reason)
            sighting = by_subject.get(subject) or sightings.get(subject.removeprefix("job "))
            job = sighting.job if sighting else None
            if job and job.seen_final and self.watch.has_reported(job.key, reason):
                continue
            keys = [job.key] if job else [] if subject in reported else evidence
            held |= {key: sightings[key] for key in keys}
            summary = f"{job.title if job else subject}: {reason}"
            node, claim = violation.node, Lasts(grace)
            symptoms.append(
                Symptom(node, subject, reason, summary, seen, job, claim=claim, blocks=None)
            )
        self._held[part] = held
        return Reading(part, symptoms, known=seen > NEVER and not scene.unknown)

    def will_see_the_end_of(self, symptom: Symptom) -> bool:
        """A reported job is passed over once it has ended, right or not."""
        return symptom.job is None


class Plugin(SnapshotInvariant):
    def __init__(self, check: Check, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._check = check

    def look(self, scene: Scene, read_at: dict[str, float]) -> list[Reading | Doubt]:
        if not scene.jobs and scene.unknown:
            return [Reading("", known=False)]
        violations = self._check.look(scene.as_data(self.sightings("", scene).values()))
        return [self.reading("", violations, scene, min(read_at.values()), self.watch.grace)]
