"""signal."""

from typing import Any

from chaos.faults.base import NoEffect, Tools
from chaos.faults.down import Down


class SignalAction(Down):
    """A signal that asks a process to end counts as a stop. Any other has only to be delivered."""

    def __init__(self, step: Any, nodes: list[str], others: list[str], tools: Tools) -> None:
        super().__init__(step, nodes, others, tools)
        self.effect = "down" if step.fatal else "none"

    def apply(self) -> None:
        self.side_by_side(lambda node: self.cluster.signal(node, self.step.signal), self.nodes)

    def prove(self) -> None:
        if self.effect == "down":
            await_exit(self)


def await_exit(action: Down, timeout: float = 0) -> None:
    """A node may take as long to drain as to start."""
    journal, timeout = action.tools.journal, max(timeout, action.cluster.target.start_timeout, 15)
    if not journal.wait(lambda state: not any(state.nodes[n].up for n in action.nodes), timeout):
        raise NoEffect(f"{', '.join(action.nodes)} had not exited after {timeout:g}s")
