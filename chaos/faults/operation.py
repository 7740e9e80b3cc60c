"""do: one of the target's own operations."""

from typing import Any

from chaos.faults.base import NoEffect, Tools
from chaos.faults.down import Down
from chaos.faults.signal import await_exit


class DoAction(Down):
    """If the operation stops nodes, those are its `nodes`, and it is called on `others`."""

    def __init__(self, step: Any, nodes: list[str], others: list[str], tools: Tools) -> None:
        super().__init__(step, nodes, others, tools)
        self._operation = tools.cluster.target.operations[step.operation]
        self.effect = "down" if self._operation.stops else "none"

    def apply(self) -> None:
        jobs: list[str | None] = [*self.jobs] or [None]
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
            await_exit(self, self._operation.timeout)
