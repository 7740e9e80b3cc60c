"""The `signal` fault sends a signal to the main process of some nodes."""

from chaos.faults.base import Sample
from chaos.faults.down import Down
from chaos.spec.steps import Effect, Signal
from chaos.spec.target import Target


class SignalAction(Down):
    """A signal that asks a process to end counts as a stop. Any other has only to be delivered."""

    MAKES = Signal
    step: Signal

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        """Offers only TERM, since another signal may end a correct process, or be ignored by it."""
        return [Sample(Signal(nodes="any", name="TERM"), 0.05)]

    @property
    def effect(self) -> Effect:
        return "down" if self.step.fatal else "none"

    def apply(self) -> None:
        self.side_by_side(lambda node: self.cluster.signal(node, self.step.signal), self.nodes)

    def prove(self) -> None:
        if self.effect == "down":
            self.await_exit()
