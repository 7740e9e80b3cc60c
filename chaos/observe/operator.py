"""This module calls a target's operations, and records what is known of each outcome."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict

from chaos.cluster.base import NoAnswer
from chaos.history.events import TOKEN_PREFIX, Answered, Asked, Doubted, JobSpec, child_key
from chaos.history.journal import Journal
from chaos.history.snapshot import row_fields
from chaos.history.state import State
from chaos.observe import fields as field
from chaos.observe.answer import Answer, Unreadable
from chaos.observe.caller import Caller
from chaos.observe.table import document, search
from chaos.spec.calls import Operation
from chaos.spec.kinds import Child, Kind
from chaos.spec.patterns import Expression, truthy
from chaos.spec.target import Target

_FOREVER = 1_000_000
"""A service is given this runtime in seconds, which is over eleven days."""


class Operator:
    def __init__(
        self, target: Target, caller: Caller, journal: Journal, names: Iterator[int]
    ) -> None:
        self._target, self._caller, self._journal, self._names = target, caller, journal, names
        self._ids = itertools.count(1)
        self._closed = False
        self.last_answer: Answer | None = None

    def submission(self, node: str, spec: JobSpec) -> Asked:
        """Puts a new job on record. `send` then submits it."""
        name = f"{TOKEN_PREFIX}{next(self._names)}"
        asked = Asked(next(self._ids), "submit", node, name, **asdict(spec))
        self._record(asked)
        return asked

    def request(self, operation: str, node: str, job: str | None) -> Asked:
        asked = Asked(next(self._ids), operation, node, job)
        self._record(asked)
        return asked

    def send(self, asked: Asked) -> Answered:
        with self._journal.locked() as state:
            kind = asked.kind or state.kind_of(asked.job)
            operation = self._target.operations_for(kind)[asked.operation]
            job = job_values(state, asked) if asked.job else {}
        try:
            answer = self.last_answer = self._caller.ask(
                asked.operation, operation, asked.node, job
            )
            answered = self._outcome(asked, operation, answer)
        except (NoAnswer, Unreadable) as error:
            answered = Answered(asked.id, "unknown", error=self._caller.safe(str(error)))
            if isinstance(error, Unreadable):
                said = f"the operation {asked.operation} is broken: {answered.error}"
                self._record(Doubted(said, "unread", asked.node, asked.job))
        self._record(answered)
        return answered

    def close(self) -> None:
        with self._journal.locked():
            self._closed = True

    def _record(self, event: Asked | Answered | Doubted) -> None:
        with self._journal.locked():
            if not self._closed:
                self._journal.record(event)

    def _outcome(self, asked: Asked, operation: Operation, answer: Answer) -> Answered:
        if answer.status != "ok":
            error = self._caller.excerpt(answer)
            refused = answer.status == "refused"
            return Answered(asked.id, "refused" if refused else "unknown", error=error)
        data = document(operation, answer.body)
        if operation.when and not truthy(search(operation.when, data)):
            return Answered(asked.id, "refused", error=self._caller.excerpt(answer))
        if asked.operation != "submit":
            return Answered(asked.id, "accepted")
        if operation.id or "(?P<id>" in (operation.lines or ""):
            found = search(operation.id or Expression("id"), data)
            if found in (None, "") or isinstance(found, dict | list):
                raise Unreadable("its answer has no id where the target says")
            return Answered(asked.id, "accepted", field.text(found))
        returned = operation.adapter and isinstance(data, str | int)
        return Answered(asked.id, "accepted", answer.text if returned else None)


def job_values(state: State, asked: Asked) -> dict[str, Any]:
    """Returns the values that `${job.*}` stands for."""
    key = asked.job or ""
    job, row, family = state.jobs.live.get(key), state.jobs.last_row(key), state.families.get(key)
    spec = (
        ticket.spec
        if (ticket := family.ticket if family else state.jobs.ticket(key))
        else asked.spec
    )
    kind = state.target.kind(spec.kind)
    runtime, fails = _FOREVER if kind.service else spec.runtime or 0, spec.fails
    values = state.target.job_values(spec.kind) | (spec.values or {}) | _family_values(key, kind)
    values |= row_fields(row) if row else {}
    if job and asked.operation != "submit":
        values |= {"id": job.id, "owner": state.authority.node_of(job)}
    if family and asked.operation != "submit":
        values["id"] = family.head.id or values.get("id") or key
    return values | {
        "name": key,
        "seconds": _tidy(runtime),
        "whole_seconds": math.ceil(runtime),
        "runtime": f"{runtime:.3f}".rstrip("0").rstrip("."),
        "exit": str(int(fails)),
        "fails": fails,
    }


def _child_values(key: str, name: str, child: Child) -> dict[str, Any]:
    ties = {"after": child.after, "after_any": child.after_any, "fails_with": child.fails_with}
    return {"name": child_key(key, name)} | {
        tie: [child_key(key, each) for each in names]
        for tie, names in ties.items()
        if names or tie == "after"
    }


def _family_values(key: str, kind: Kind) -> dict[str, Any]:
    children = [_child_values(key, name, child) for name, child in kind.tasks.items()]
    values: dict[str, Any] = (
        {"children": children, "count": len(children), "last": len(children) - 1}
        if children
        else {}
    )
    return values | ({"every": _tidy(kind.every)} if kind.every else {})


def _tidy(seconds: float) -> float:
    return int(seconds) if seconds == int(seconds) else float(seconds)
