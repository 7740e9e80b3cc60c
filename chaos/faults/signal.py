"""signal."""

from typing import Any

from chaos.faults.base import NoEffect, Tools, at_once
from chaos.faults.down import Down

_TIME_TO_EXIT = 15


class SignalAction(Down):
    """A signal that asks a process to end counts as a stop. Any other has only to be delivered."""

    def __init__(self, step: Any, nodes: list[str], others: list[str], tools: Tools) -> None:
        super().__init__(step, nodes, others, tools)
        self.effect = "down" if step.fatal else "none"

    def apply(self) -> None:
        at_once(lambda node: self.cluster.signal(node, self.step.signal), self.nodes)

    def prove(self) -> None:
        if self.effect == "down":
            await_exit(self, _TIME_TO_EXIT)


def await_exit(action: Down, timeout: float) -> None:
    journal = action.tools.journal
    if not journal.wait(lambda state: not any(state.nodes[n].up for n in action.nodes), timeout):
        raise NoEffect(f"{', '.join(action.nodes)} had not exited after {timeout:g}s")
