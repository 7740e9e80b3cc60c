"""This module counts a node's goroutines, threads or tasks, by group and by where they wait."""

from collections.abc import Iterable

from chaos.history.events import TaskGroups, TasksPoll
from chaos.observe import fields as field
from chaos.observe.answer import Answer
from chaos.observe.dumps import DumpedTask, read_go, read_python
from chaos.observe.reader import Reader
from chaos.spec.calls import Observation
from chaos.spec.placeholders import as_text

_STACK = 4000


class TasksReader(Reader):
    POLL = TasksPoll

    def __init__(self) -> None:
        super().__init__()
        self._last: TaskGroups | None = None
        self._sampled: set[tuple[str, str]] = set()

    def read(self, answers: list[tuple[Observation, Answer]]) -> TasksPoll:
        tasks = [task for entry, answer in answers for task in self._tasks(entry, answer)]
        groups: TaskGroups = {}
        stacks: dict[str, dict[str, str]] = {}
        for task in tasks:
            frames = groups.setdefault(task.group, {})
            frames[task.frame] = frames.get(task.frame, 0) + task.copies
            if task.stack and (task.group, task.frame) not in self._sampled:
                self._sampled.add((task.group, task.frame))
                stacks.setdefault(task.group, {})[task.frame] = task.stack[:_STACK]
        before, self._last = self._last, groups
        return TasksPoll(groups=None if groups == before else groups, stacks=stacks)

    def _tasks(self, entry: Observation, answer: Answer) -> Iterable[DumpedTask]:
        if entry.format in ("go", "python"):
            return (read_go if entry.format == "go" else read_python)(answer.text)
        return [
            DumpedTask(
                field.required(row, "entry"),
                as_text(row["creator"]),
                as_text(row["frame"]),
                "\n".join(map(as_text, stack)) if type(stack) is list else as_text(stack),
            )
            for row in self.table(entry).read(answer)
            for stack in [row["stack"]]
        ]
