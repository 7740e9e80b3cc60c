"""Once calm, the workers that were up are up again."""

import re
from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import Reading, Symptom
from chaos.history.conditions import count_jobs, wanted, workers_match
from chaos.history.events import FINAL, UNKNOWN, Asked, Ready, WorkersPoll
from chaos.history.nodes import NEVER, Roster
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks
from chaos.spec.dump import in_words
from chaos.spec.steps import Pick

_IN_SERVICE = ("up", "completing")
_DRAINS = re.compile(r"(?<![a-z])(?P<undoes>un-?)?(drain|cordon)", re.IGNORECASE)


class Recovery(Invariant):
    EVENTS = (Ready, WorkersPoll, Asked)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._were_up: list[str] = []
        self._were_listed: set[str] = set()
        self._drain_asked = False

    def see(self, event: Ready | WorkersPoll | Asked, changes: Changes) -> Iterator[Reading]:
        if isinstance(event, Asked):
            if match := _DRAINS.search(event.operation):
                self._drain_asked = not match["undoes"]
            return
        state, roster = self.state, self.state.roster()
        if isinstance(event, Ready):
            workers = [each.worker for each in roster.listed]
            self._were_up = [each.name for each in workers if each.state in _IN_SERVICE]
            self._were_listed = {each.name for each in workers}
        elif state.ready:
            self.examined += event.outcome == "ok" and state.calm.last_fault_at is not None
            symptoms = list(self._away(roster)) or list(self._unready(roster))
            yield Reading("workers", symptoms, known=roster.read_at > NEVER)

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
            if found in (*_IN_SERVICE, UNKNOWN) or (found == "drained" and self._drain_asked):
                continue
            if newcomers and found != "drained" and name not in self.state.nodes:
                newcomers -= 1
                continue
            shown = f"{found} ({worker.raw})" if worker and worker.raw else found
            summary = f"the worker {name} was up before the first step, and stays {shown}"
            seen = NEVER if self._may_be_under_a_fault(name) else seen
            yield Symptom(node, f"worker {name}", f"a worker stays {found}", summary, seen)

    def _may_be_under_a_fault(self, worker: str) -> bool:
        """A fault that the target tolerates leaves it calm, and may still keep a worker away."""
        hit = self.state.calm.hit
        return worker in hit if worker in self.state.nodes else self.state.may_hit_a_worker(hit)

    def _unready(self, roster: Roster) -> Iterator[Symptom]:
        state, ready = self.state, self.state.target.ready
        if ready is None or self._drain_asked:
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
