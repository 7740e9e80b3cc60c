"""Checks over a plain-data snapshot: the public base class, and what runs it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from chaos.checks.base import Invariant, Symptom, Watch
from chaos.history.events import JobsPoll, Poll
from chaos.history.nodes import NEVER
from chaos.history.reads import due_reads
from chaos.history.snapshot import snapshot
from chaos.history.state import State


@dataclass(frozen=True)
class Violation:
    """Something that is wrong now. It becomes a finding if it outlasts the check's grace."""

    subject: str
    """What is wrong, such as "job 17". Keep it the same from one look to the next."""
    reason: str
    """Why, with no ids or times: findings with the same reason are grouped."""
    node: str | None = None


class Check:
    """Subclass this, and register it under the entry point group `schedchaos.checks`."""

    def look(self, cluster: dict[str, Any]) -> Iterable[Violation]:
        """Says what is wrong in a snapshot of `leader`, `jobs`, `workers` and `metrics`."""
        raise NotImplementedError


class SnapshotInvariant(Invariant):
    """Runs custom checks, each with its own grace, whenever an authority has been read."""

    EVENTS = (JobsPoll,)

    def __init__(self, checks: list[tuple[Check, float]], state: State) -> None:
        super().__init__(None, state)
        self._checks = [(check, Watch(state, grace)) for check, grace in checks]
        self.watch.grace = max(grace for _, grace in checks)
        self._owners = state.target.members(state.target.observe.owners or [])

    def see(self, event: Poll) -> Iterator[Symptom]:
        state = self.state
        if event.outcome != "ok" or event.node not in (state.leader, *self._owners):
            return
        self.examined += 1
        cluster = snapshot(state)
        seen = min(
            state.nodes[node].read_at.get(topic, NEVER)
            for node, topic in [(event.node, "jobs"), *due_reads(state)]
            if topic in ("jobs", "workers", "metrics") and not self._stands_by(node, topic)
        )
        for check, watch in self._checks:
            watch.update(None, [self._symptom(each, seen) for each in check.look(cluster)])
            if not watch.grace:
                # With no grace, one sighting in calm time is enough.
                for symptom in watch.symptoms():
                    symptom.since = min(seen, state.now)
            yield from watch.ripe()
        self.watch.open = {id(watch): list(watch.symptoms()) for _, watch in self._checks}

    def _stands_by(self, node: str, topic: str) -> bool:
        poll = self.state.nodes[node].last.get(topic)
        return poll is not None and poll.outcome == "standby"

    def _symptom(self, violation: Violation, seen: float) -> Symptom:
        jobs = self.state.jobs
        subject, reason = str(violation.subject), str(violation.reason)
        job = jobs.live.get(jobs.key_of(subject.removeprefix("job ")))
        summary = f"{job.title if job else subject}: {reason}"
        return Symptom(violation.node, subject, reason, summary, seen, job)
