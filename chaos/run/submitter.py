"""The submitter sends the planned jobs, and cancels, holds and releases them as planned."""

import math
from collections.abc import Iterator
from functools import partial
from random import Random
from typing import NamedTuple

from chaos.faults.select import callee
from chaos.history.events import Asked, JobSpec, Withheld
from chaos.history.state import State
from chaos.observe.operator import Operator
from chaos.plan.jobs import PlannedJob
from chaos.run.endless_jobs import EndlessJobs
from chaos.run.recorder import Recorder

_TICK = 0.1
_CALLS = 32
"""With this many calls unanswered the system is taking no more, so new jobs are passed over."""
_RETRY = 1.0


class _Fate(NamedTuple):
    job: PlannedJob
    due: float


class Submitter:
    def __init__(
        self, jobs: Iterator[PlannedJob], operator: Operator, recorder: Recorder, random: Random
    ) -> None:
        self._jobs, self._operator, self._recorder, self._random = jobs, operator, recorder, random
        self._closed = recorder.clock.flag()
        self._unanswered: set[int] = set()
        self._fates: dict[str, _Fate] = {}
        self._holds: dict[str, float] = {}
        """This says how long each job that we held is to stay so."""
        self._released: dict[str, tuple[float, bool]] = {}
        """This says when each held job was last asked for, and whether that was accepted."""
        self._endless = EndlessJobs(recorder.judge)
        self._next = next(jobs, None)
        self._due: float | None = None
        self.stays_off = False
        self._offered = self._accepted = False
        """These count planned jobs alone. The judge's doubts also count those of `submit` steps."""

    def start(self) -> None:
        self._recorder.clock.start(self._loop)

    def stop(self) -> None:
        self._closed.set()

    def resume(self) -> None:
        with self._recorder.locked():
            if self._due is None and self._next and not self.stays_off:
                self._due = self._recorder.now() + self._next.gap

    def pause(self) -> None:
        with self._recorder.locked():
            self._due = None

    def probe(self, runtime: float) -> None:
        """Submits a job whose only purpose is to succeed."""
        with self._recorder.locked() as state:
            if not state.authority.is_vacant and (node := self._callee(state, "submit", None)):
                self._send(self._operator.submission(node, JobSpec(runtime, probe=True)))

    def enter(self, node: str, spec: JobSpec, lifetime: float = math.inf) -> Asked:
        """Puts a job on record. One that would never end is cancelled after its lifetime."""
        with self._recorder.locked() as state:
            asked = self._operator.submission(node, spec)
            if asked.job and state.target.kind(spec.kind).is_endless:
                self._endless.begin(asked.job, self._recorder.now() + lifetime)
            return asked

    def try_again(self) -> bool:
        """Submits one more job if all so far were turned away. Returns whether it did.

        Otherwise the verdict would hang on whether a job fell due just before a fault or in it.
        """
        with self._recorder.locked() as state:
            if self._accepted or not self._offered:
                return False
            spec = next(self._jobs).spec
            if (node := callee(state, "submit", None, self._random, spec.kind)) is None:
                return False
            asked = self.enter(node, spec)
        self._call(asked)
        return True

    def _loop(self) -> None:
        recorder, tended = self._recorder, 0.0
        try:
            while not self._closed.wait(self._until_next_turn()):
                with recorder.locked() as state:
                    if recorder.stopping.is_set() or self._closed.is_set():
                        return
                    self._submit_due(state)
                    if (now := recorder.now()) - tended >= _TICK / 2:
                        tended = now
                        self._meet_fates(state, now)
                        self._release_holds(state, now)
                        for key in self._endless.over(state, now):
                            self._ask(state, "cancel", key)
        except Exception as error:
            recorder.abort(f"the workload broke: {error!r}")

    def _until_next_turn(self) -> float:
        due = self._due
        return _TICK if due is None else max(0.001, min(_TICK, due - self._recorder.now()))

    def _submit_due(self, state: State) -> None:
        now = self._recorder.now()
        while self._next and self._due is not None and self._due <= now:
            job, self._next = self._next, next(self._jobs)
            # After a stall the missed jobs do not come in a burst.
            self._due = max(self._due, now - 1) + self._next.gap
            self._offered = True
            if (node := callee(state, "submit", None, self._random, job.spec.kind)) is None:
                self._recorder.record(Withheld("no node could take them"))
            elif len(self._unanswered) >= _CALLS:
                self._recorder.record(Withheld(f"{_CALLS} calls were unanswered"))
            else:
                asked = self.enter(node, job.spec, job.delay)
                if asked.job and job.fate in ("cancel", "hold"):
                    due = now + job.delay if job.fate == "cancel" else now
                    self._fates[asked.job] = _Fate(job, due)
                self._send(asked)

    def _meet_fates(self, state: State, now: float) -> None:
        for key, (planned, due) in list(self._fates.items()):
            job = state.jobs.ours.get(key)
            if job and (now < due or not job.truth or not job.id):
                continue
            too_late = planned.fate == "hold" and state.settling_since is not None
            if too_late or not job or job.state not in state.target.applies_to(planned.fate):
                del self._fates[key]
            elif self._ask(state, planned.fate, key):
                del self._fates[key]
                if planned.fate == "hold":
                    self._holds[key] = planned.delay

    def _release_holds(self, state: State, now: float) -> None:
        ours = state.jobs.ours
        for table in (self._holds, self._released):
            for key in table.keys() - ours.keys():
                del table[key]
        settling = state.settling_since is not None and "release" in state.target.operations
        jobs = list(ours.values()) if settling else [ours[key] for key in self._holds]
        for job in jobs:
            if job.state != "held" or not (job.ticket and job.ticket.hold_asked):
                continue
            asked_at, accepted = self._released.get(job.key, (0.0, False))
            # Asking again would hide a release that was accepted and did nothing.
            waiting = (accepted and asked_at > job.since) or now - asked_at < _RETRY
            if not waiting and (settling or now - job.since >= self._holds[job.key]):
                self._released[job.key] = (now, self._ask(state, "release", job.key))

    def _callee(self, state: State, operation: str, job: str | None) -> str | None:
        return callee(state, operation, job, self._random)

    def _ask(self, state: State, operation: str, job: str) -> bool:
        if node := self._callee(state, operation, job):
            self._send(self._operator.request(operation, node, job))
        return node is not None

    def _send(self, asked: Asked) -> None:
        self._unanswered.add(asked.id)
        self._recorder.clock.start(partial(self._call, asked))

    def _call(self, asked: Asked) -> None:
        try:
            answer = self._operator.send(asked)
            if asked.operation == "submit" and not asked.probe and answer.outcome == "accepted":
                self._accepted = True
            if asked.operation == "release" and asked.job and answer.outcome != "accepted":
                with self._recorder.locked():
                    self._released[asked.job] = (answer.t, False)
        except Exception as error:
            if not self._closed.is_set():
                self._recorder.abort(f"the operation {asked.operation} broke: {error!r}")
        finally:
            self._unanswered.discard(asked.id)
