"""The `exec` fault runs a command in some nodes."""

from functools import partial

from chaos.cluster.base import Access, ClusterError, NoAnswer
from chaos.cluster.needs import Need
from chaos.faults.base import Action, NoEffect, Sample
from chaos.spec.placeholders import fill_text
from chaos.spec.steps import Exec
from chaos.spec.target import Target


class ExecAction(Action):
    """Runs a command. The exit status is the only proof, and the user must undo any change."""

    MAKES = Exec
    EXCLUSIVE = False
    step: Exec
    cluster: Access

    @staticmethod
    def need(step: Exec) -> Need:
        return Need(step, Access)

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        """Offers nothing to a hunt, since only the user knows a command to run."""
        return []

    def apply(self) -> None:
        self.side_by_side(self._run, self.nodes)

    def _run(self, node: str) -> None:
        step = self.step
        argv = [fill_text(word, partial(self.cluster.lookup, node)) for word in step.command]
        try:
            timeout = self.cluster.clock.true_timeout(step.timeout.low)
            status, stdout, stderr = self.cluster.exec(node, argv, timeout, step.user)
        except NoAnswer as error:
            raise NoEffect(f"{step.command[0]} on {node}: {error}") from None
        if status:
            said = self.tools.crew.safe((stderr.strip() or stdout).decode(errors="replace"))
            # A command that cannot be run is not bad luck, so it is a doubt in a soak too.
            failure = ClusterError if status in (126, 127) else NoEffect
            summary = f"{step.command[0]} on {node} exited with status {status}"
            raise failure(f"{summary}: {said}" if said else summary)
