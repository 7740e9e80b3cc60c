"""This module reads one node's list of workers."""

import re
from typing import Any

from chaos.history.events import Worker, WorkersPoll
from chaos.observe import fields as field
from chaos.observe.answer import Answer
from chaos.observe.reader import Reader
from chaos.spec.calls import Observation
from chaos.spec.placeholders import as_text
from chaos.spec.topics import WORKERS


class WorkersReader(Reader):
    POLL = WorkersPoll
    _last: list[Worker] | None = None

    def read(self, answers: list[tuple[Observation, Answer]]) -> WorkersPoll:
        found = (_worker(e, row) for e, answer in answers for row in self.table(e).read(answer))
        workers = list({worker.name: worker for worker in found}.values())
        before, self._last = self._last, workers
        return WorkersPoll(workers=None if workers == before else workers)


def _worker(entry: Observation, fields: dict[str, Any]) -> Worker:
    name = field.required(fields, "name")
    state, raw = field.state(field.required(fields, "state"), entry.states, WORKERS.states)
    jobs = fields.pop("jobs", None)
    if not isinstance(jobs, list | dict):
        jobs = re.findall(r"[^\s,]+", as_text(jobs))
    allocated = field.number(fields, "allocated") or 0
    return Worker(name, state, raw, list(map(as_text, jobs)), allocated, fields)
