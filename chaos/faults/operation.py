"""do: one of the target's own operations."""

from typing import Self

from chaos.faults.base import NoEffect, Tools
from chaos.faults.down import Down
from chaos.faults.select import Picker, callee
from chaos.history.state import State
from chaos.spec.steps import Do, Effect


class DoAction(Down):
    """If the operation stops nodes, those are its `nodes`, and it is called on `others`."""

    step: Do

    def __init__(
        self, step: Do, nodes: list[str], others: list[str], tools: Tools, jobs: list[str]
    ) -> None:
        super().__init__(step, nodes, others, tools)
        self._operation, self._jobs = tools.cluster.target.operations[step.operation], jobs

    @classmethod
    def aim(cls, step: Do, picker: Picker, tools: Tools) -> Self | None:
        state = picker.state
        operation = state.target.operations[step.operation]
        jobs = picker.names.jobs.get(step.job or "", [])
        if step.job and not all(_has_id(state, job) for job in jobs or [""]):
            return None
        if step.nodes:
            callees = cls.pick(step.nodes, picker)
        elif jobs or operation.nodes == "owner":
            node = callee(state, step.operation, jobs[0] if jobs else None, picker.random)
            callees = cls.pick(node or [], picker)
        else:
            callees = cls.pick(operation.nodes, picker)
        nodes, others = callees, []
        if operation.stops and callees:
            nodes, others = cls.pick(operation.stops, picker), callees
        return cls(step, nodes, others, tools, jobs) if nodes else None

    @property
    def effect(self) -> Effect:
        return "down" if self._operation.stops else "none"

    @property
    def disturbs(self) -> bool:
        """An operation on a job is everyday use."""
        return self.effect != "none" or not self._jobs

    def apply(self) -> None:
        jobs: list[str | None] = [*self._jobs] or [None]
        for node in self.others or self.nodes:
            for job in jobs:
                answer = self.tools.operate(self.step.operation, node, job)
                # A node that is told to exit may not get to answer; its exit is the proof.
                exiting = self.effect == "down" and answer.outcome == "unknown"
                if answer.outcome != "accepted" and not exiting:
                    said = "was refused" if answer.outcome == "refused" else "got no clear answer"
                    raise NoEffect(f"{self.step.operation} {said}: {answer.error}")

    def prove(self) -> None:
        if self.effect == "down":
            self.await_exit(self._operation.timeout)


def _has_id(state: State, key: str) -> bool:
    job = state.jobs.live.get(key)
    return bool(job.id if job else state.jobs.last_row(key))
