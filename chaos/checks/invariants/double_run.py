"""This check finds a job that the ledger shows running twice at once, or too many times."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import FORBIDDEN, Claim, Symptom
from chaos.history.events import Entry, LedgerPoll
from chaos.history.jobs import HORIZON
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks


class DoubleRun(Invariant):
    EVENTS = (LedgerPoll,)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._starts: OrderedDict[str, tuple[str, ...]] = OrderedDict()
        self._overlapped: set[str] = set()

    def see(self, event: LedgerPoll, changes: Changes) -> Iterator[Symptom]:
        key_of = self.state.jobs.key_of
        for entry in event.entries:
            if entry.kind == "start":
                self.examined += 1
                yield from self._too_many(key_of(entry.job), entry)
        for name in dict.fromkeys(key_of(entry.job) for entry in event.entries):
            yield from self._overlap(name)

    def _too_many(self, name: str, start: Entry) -> Iterator[Symptom]:
        limit, marks = self.settings.at_most, self._starts.get(name, ())
        if limit is not None and (ticket := self.state.jobs.ticket(name)):
            limit += ticket.planned_retries
        # Several nodes may each report the same run from a user's ledger.
        if limit is None or start.mark in marks or len(marks) > limit:
            return
        self._starts[name] = (*marks, start.mark)
        if len(self._starts) > HORIZON:
            self._starts.popitem(last=False)
        if len(marks) == limit:
            said = f"started {limit + 1} times, and the target allows {limit}"
            yield self._symptom(name, start.node, "a job starts too many times", said, FORBIDDEN)

    def _overlap(self, name: str) -> Iterator[Symptom]:
        runs = self.state.ledger.runs(name)
        if len(runs) < 2 or name in self._overlapped:
            return
        for first in runs:
            for second in runs:
                if first is not second and first.start <= second.start < first.last:
                    if (claim := self._claim(name, second.started_at)) is None:
                        return
                    self._overlapped.add(name)
                    said = f"started on {second.node} while it was still running on {first.node}"
                    yield self._symptom(name, second.node, "two runs of a job overlap", said, claim)
                    return

    def _claim(self, name: str, at: float) -> Claim | None:
        promise, job = self.context.promise, self.state.jobs.live.get(name)
        if job is None:
            return FORBIDDEN
        return promise.claim_of_a_rerun(job, at, is_named=promise.names_double_run)

    def _symptom(self, name: str, node: str, reason: str, said: str, claim: Claim) -> Symptom:
        job = self.state.jobs.live.get(name)
        subject = job.subject if job else f"job {name}"
        known = node if node in self.state.nodes else None
        summary = f"{job.title if job else subject} {said}"
        return Symptom(known, subject, reason, summary, job=job, claim=claim)
