"""This check makes sure that the workers come back once the cluster is calm."""

from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import Reading, Symptom
from chaos.checks.tallies.coverage import fault_label
from chaos.history.conditions import count_jobs, wanted, workers_match
from chaos.history.events import FINAL, UNKNOWN, FaultBegan, Ready, WorkersPoll
from chaos.history.nodes import NEVER, Roster
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks
from chaos.spec.dump import in_words
from chaos.spec.steps import Do, Pick

_IN_SERVICE = ("up", "completing")


class Recovery(Invariant):
    EVENTS = (Ready, WorkersPoll, FaultBegan)
    HOLDS_UP_JOBS = True

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._were_up: list[str] = []
        self._were_listed: set[str] = set()
        self._operation: tuple[str, float] | None = None
        """This is the last operation that was called with no `undo`, and its time."""
        self._drained_after: dict[str, str] = {}
        """For each worker that is drained, this is the operation that came just before."""

    def see(self, event: Ready | WorkersPoll | FaultBegan, changes: Changes) -> Iterator[Reading]:
        if isinstance(event, FaultBegan):
            if event.kind == Do.KIND and event.disturbs:
                label = fault_label(event.kind, event.step)
                self._operation = (label, event.t) if event.effect == "none" else None
            return
        state, roster = self.state, self.state.roster()
        if isinstance(event, Ready):
            workers = [each.worker for each in roster.listed]
            self._were_up = [each.name for each in workers if each.state in _IN_SERVICE]
            self._were_listed = {each.name for each in workers}
        elif state.ready:
            self.examined += event.outcome == "ok" and state.calm.last_fault_at is not None
            self._note_drains(roster)
            symptoms = list(self._away(roster)) or list(self._unready(roster))
            yield Reading("workers", symptoms, known=roster.read_at > NEVER)

    def _note_drains(self, roster: Roster) -> None:
        label, at = self._operation or ("", NEVER)
        recent = label if self.state.now - at <= self.watch.grace else ""
        self._drained_after = {
            each.worker.name: self._drained_after.get(each.worker.name, recent)
            for each in roster.listed
            if each.worker.state == "drained"
        }

    def _away(self, roster: Roster) -> Iterator[Symptom]:
        listed = {each.worker.name: each for each in roster.listed}
        # A worker may come back under a new name, such as one with its process id.
        newcomers = sum(
            each.worker.state in _IN_SERVICE
            for name, each in listed.items()
            if name not in self._were_listed
        )
        for name in self._were_up:
            worker, node, seen = listed.get(name) or (None, self.state.leader, roster.read_at)
            found = worker.state if worker else "absent"
            if found in (*_IN_SERVICE, UNKNOWN):
                continue
            if newcomers and found != "drained" and name not in self.state.nodes:
                newcomers -= 1
                continue
            shown = f"{found} ({worker.raw})" if worker and worker.raw else found
            summary = f"the worker {name} was up before the first step, and stays {shown}"
            seen = NEVER if self._may_be_under_a_fault(name) else seen
            symptom = Symptom(node, f"worker {name}", f"a worker stays {found}", summary, seen)
            if label := self._drained_after.get(name):
                symptom.unstated = (
                    f"if `{label}` is meant to drain it, give that operation an `undo`"
                )
            yield symptom

    def _may_be_under_a_fault(self, worker: str) -> bool:
        """A tolerated fault leaves the cluster calm, and may still keep a worker away."""
        hit = self.state.calm.hit
        return worker in hit if worker in self.state.nodes else self.state.may_hit_a_worker(hit)

    def _unready(self, roster: Roster) -> Iterator[Symptom]:
        state, ready = self.state, self.state.target.ready
        if ready is None:
            return
        if ready.worker and not isinstance(ready.nodes, Pick):
            # A worker that is completing a job is up, or is for `completing-leftovers` to judge.
            passing = any(each.state not in ("up", "down", "drained") for each in roster.known)
            holds = passing or workers_match(ready, state, state.target.members(ready.nodes or []))
            seen = roster.read_at
        elif ready.state and ready.state not in FINAL:
            holds, seen = count_jobs(ready, state) >= wanted(ready), state.authority.listed_at
        else:
            return
        if not holds:
            summary = f"the condition for being ready no longer holds: {in_words(ready)}"
            seen = NEVER if state.may_hit_a_worker(state.calm.hit) else seen
            yield Symptom(None, "the cluster", "`ready` no longer holds", summary, seen)
