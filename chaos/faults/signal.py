"""signal."""

from chaos.faults.down import Down
from chaos.spec.steps import Effect, Signal


class SignalAction(Down):
    """A signal that asks a process to end counts as a stop. Any other has only to be delivered."""

    step: Signal

    @property
    def effect(self) -> Effect:
        return "down" if self.step.fatal else "none"

    def apply(self) -> None:
        self.side_by_side(lambda node: self.cluster.signal(node, self.step.signal), self.nodes)

    def prove(self) -> None:
        if self.effect == "down":
            self.await_exit()
