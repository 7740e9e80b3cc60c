"""A task that the target says a role needs is gone."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from chaos.checks.base import Invariant, Symptom
from chaos.history.events import TasksPoll


class VanishedTask(Invariant):
    NAME = "vanished-task"
    EVENTS = (TasksPoll,)

    def see(self, event: TasksPoll) -> Iterable[Symptom]:
        for node in dict.fromkeys([event.node, *self.watch.open]):
            self.watch.update(node, self._missing(node))
        self.examined += event.outcome == "ok" and any(self._needs(event.node))
        return self.watch.ripe()

    def _needs(self, node: str) -> Iterator[tuple[str, str, int]]:
        state = self.state
        names = {"all", node, *state.target.nodes[node].groups}
        if state.leader and node in state.target.candidates:
            names.add("leader" if node == state.leader else "follower")
        for role, needs in self.settings.need.items():
            for glob in needs if role in names else ():
                yield role, glob, needs[glob] if isinstance(needs, dict) else 1

    def _missing(self, node: str) -> Iterator[Symptom]:
        tasks = self.state.nodes[node].tasks
        for role, glob, needed in self._needs(node):
            count = sum(sum(tasks[group].values()) for group in tasks if fnmatchcase(group, glob))
            if count < needed:
                summary = f"{node} has {count} tasks like {glob}, and '{role}' needs {needed}"
                seen = self.state.read_at(node, "tasks")
                evidence = {"tasks": sorted(tasks)[:50]}
                reason = f"{role} lacks {glob}"
                yield Symptom(node, f"tasks {glob}", reason, summary, seen, evidence=evidence)
