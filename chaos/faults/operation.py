"""The `do` fault calls one of the target's own operations."""

from functools import partial
from random import Random
from typing import Self

from chaos.cluster.base import ClusterError
from chaos.faults.base import NoEffect, Sample, Tools
from chaos.faults.down import Down
from chaos.faults.select import Picker, callee
from chaos.history.events import CallOutcome
from chaos.history.state import State
from chaos.spec.bind import build
from chaos.spec.steps import Do, Effect, Fault
from chaos.spec.target import LOGIN, Target

_RETRY = 1.0
_EVERYDAY = ("submit", "cancel", "hold", "release", LOGIN)


class DoAction(Down):
    """Calls an operation. If it stops nodes, those are `nodes`, and it is called on `others`."""

    MAKES = Do
    step: Do

    def __init__(
        self, step: Do, nodes: list[str], others: list[str], tools: Tools, jobs: list[str]
    ) -> None:
        super().__init__(step, nodes, others, tools)
        self._operation, self._jobs = tools.cluster.target.operations[step.operation], jobs
        self._called, self._lives = list(others or nodes), 0
        self._done: dict[tuple[str, str | None], CallOutcome] = {}
        """This maps each call that may have changed something, by node and job, to its outcome."""

    @classmethod
    def aim(cls, step: Do, picker: Picker, tools: Tools) -> Self | None:
        state = picker.state
        operation = state.target.operations[step.operation]
        jobs = picker.names.jobs.get(step.job or "", [])
        if step.job and not all(_has_id(state, job) for job in jobs or [""]):
            return None
        if operation.undo and _is_in_force(step, state):
            return None
        can_hit = partial(cls.can_hit, state)
        if step.nodes:
            callees = cls.pick(step.nodes, picker)
        elif jobs or operation.nodes == "owner":
            node = callee(state, step.operation, jobs[0] if jobs else None, picker.random)
            callees = cls.pick(node or [], picker)
        elif state.target.victims(operation.nodes) and not operation.stops:
            callees = cls.pick(operation.nodes, picker)
        else:
            # The call goes through these nodes, such as clients, and is not aimed at them.
            callees = picker.with_spares(operation.nodes, can_hit)
        nodes, others = callees, []
        if operation.stops and callees:
            nodes, others = picker.with_spares(operation.stops, can_hit), callees
        return cls(step, nodes, others, tools, jobs) if nodes else None

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        undoers = [operation.undo for operation in target.operations.values()]
        return [
            Sample(Do(operation=name), 0.5)
            for name, operation in target.operations.items()
            if name not in (*_EVERYDAY, *undoers) and not operation.acts_on_a_job
        ]

    @property
    def effect(self) -> Effect:
        return "down" if self._operation.stops else "changed" if self._operation.undo else "none"

    @property
    def disturbs(self) -> bool:
        """Returns False for an operation on a job with no lasting effect, which is everyday use."""
        return self.effect != "none" or not self._jobs

    def apply(self) -> None:
        jobs: list[str | None] = [*self._jobs] or [None]
        self._lives = self._count_lives()
        for node in self._called:
            for job in jobs:
                answer = self.tools.crew.operate(self.step.operation, node, job)
                if answer.outcome != "refused":
                    self._done[node, job] = answer.outcome
                # A node that is told to exit may not get to answer; its exit is the proof.
                exiting = self.effect == "down" and answer.outcome == "unknown"
                if answer.outcome != "accepted" and not exiting:
                    said = "was refused" if answer.outcome == "refused" else "got no clear answer"
                    raise NoEffect(f"{self.step.operation} {said}: {answer.error}")

    def prove(self) -> None:
        if self.effect == "down":
            self.await_exit(self._operation.timeout)

    def blockers(self, state: State) -> set[str]:
        if not self._operation.undo:
            return set()
        pools = [self._undoers(state.target, node) for node, _ in self._done]
        return {node for pool in pools if not any(map(state.awake, pool)) for node in pool}

    def undo(self, nodes: list[str]) -> None:
        if not self._operation.undo:
            super().undo(nodes)
            return
        for (node, job), outcome in self._done.items():
            if node in nodes:
                self._call_undo(self._operation.undo, node, job, surely_done=outcome == "accepted")

    def _undoers(self, target: Target, node: str) -> list[str]:
        """Returns the nodes that may be asked for the undo of a call to `node`.

        That is `node` itself, unless the undo is for other nodes or for the holder of a role.
        """
        undo = target.operations[self._operation.undo or ""]
        elsewhere = undo.nodes in ("leader", "owner") or node not in target.callees(undo)
        is_pinned = self.step.nodes and undo.nodes == self._operation.nodes
        return target.callees(undo) if elsewhere and not is_pinned else [node]

    def _count_lives(self) -> int:
        """Sums the lives and terms of the nodes that may keep the operation's effect in memory."""
        with self.tools.journal.locked() as state:
            keepers = {*self._called, *state.target.callees(self._operation)}
            return sum(state.nodes[node].life + state.nodes[node].term for node in keepers)

    def _call_undo(self, undo: str, node: str, job: str | None, *, surely_done: bool) -> None:
        """Retries the undo for as long as a node may take to start, since one may be starting."""
        journal, error = self.tools.journal, "no node could be asked"
        deadline = journal.now() + self.tools.cluster.target.start_timeout * journal.clock.speed
        while journal.now() < deadline:
            with journal.locked() as state:
                undoer = node if state.awake(node) else None
                if self._undoers(state.target, node) != [node]:
                    undoer = callee(state, undo, job, Random(0))
            if undoer:
                answer = self.tools.crew.operate(undo, undoer, job)
                # A restart or a failover may have undone an effect that was kept in memory.
                may_be_undone = not surely_done or self._count_lives() != self._lives
                if answer.outcome == "accepted" or (answer.outcome == "refused" and may_be_undone):
                    return
                error = answer.error
            journal.sleep_until(journal.now() + _RETRY)
        raise ClusterError(f"{undo} was not accepted: {error}")


def _is_in_force(step: Do, state: State) -> bool:
    """Tells whether the same operation, for the same job and nodes, is in force already.

    Two such faults at once could not be undone one by one.
    """
    operations = [each for each in state.calm.faults.values() if each.kind == step.KIND]
    others = [build(Fault, each.step) for each in operations if each.step]
    return any(
        isinstance(other, Do)
        and (other.operation, other.job, other.nodes) == (step.operation, step.job, step.nodes)
        for other in others
    )


def _has_id(state: State, key: str) -> bool:
    if family := state.families.get(key):
        return family.ticket.outcome == "accepted"
    job = state.jobs.live.get(key)
    return bool(job.id if job else state.jobs.last_row(key))
