"""This check finds that a task is gone which the target says a role needs."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import Reading, Symptom
from chaos.history.events import TasksPoll
from chaos.history.nodes import NEVER
from chaos.history.state import Changes


class VanishedTask(Invariant):
    EVENTS = (TasksPoll,)

    def see(self, event: TasksPoll, changes: Changes) -> Iterator[Reading]:
        self.examined += event.outcome == "ok" and any(self._needs(event.node))
        for node in dict.fromkeys([event.node, *map(str, self.watch.watched)]):
            yield Reading(node, list(self._missing(node)))

    def _needs(self, node: str) -> Iterator[tuple[str, str, int]]:
        state, leader = self.state, self.state.authority.last_leader
        names = {"all", node, *state.target.nodes[node].groups}
        if leader and node in state.authority.election.candidates:
            names.add("leader" if node == leader else "follower")
        for role, needs in self.settings.need.items():
            if role in names and state.is_asked(node, "tasks"):
                for glob in needs:
                    yield role, glob, needs[glob] if isinstance(needs, dict) else 1

    def _missing(self, node: str) -> Iterator[Symptom]:
        tasks = self.state.nodes[node].tasks
        for role, glob, needed in self._needs(node):
            count = sum(sum(tasks[group].values()) for group in tasks if fnmatchcase(group, glob))
            if count < needed:
                summary = f"{node} has {count} tasks like {glob}, and '{role}' needs {needed}"
                role_is_known = self.state.leader or role not in ("leader", "follower")
                seen = self.state.read_at(node, "tasks") if role_is_known else NEVER
                evidence = {"tasks": sorted(tasks)[:50]}
                reason = f"{role} lacks {glob}"
                yield Symptom(node, f"tasks {glob}", reason, summary, seen, evidence=evidence)
