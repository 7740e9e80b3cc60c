"""A scenario is an experiment together with its target: everything that a run is made from."""

from pathlib import Path
from typing import Any

import msgspec

from chaos.spec.checks import Checks
from chaos.spec.dump import to_data
from chaos.spec.experiment import Experiment
from chaos.spec.placeholders import names_in
from chaos.spec.problems import Problem
from chaos.spec.promises import Delivery, Waiver
from chaos.spec.target import Target
from chaos.spec.text import titled
from chaos.spec.workload import Workload


class Scenario(msgspec.Struct):
    experiment: Experiment
    target: Target
    target_file: Path
    experiment_file: Path | None = None
    warnings: list[Problem] = []

    @property
    def folder(self) -> Path:
        """The target's relative paths start from this folder."""
        return self.target_file.parent

    @property
    def params(self) -> dict[str, Any]:
        return self.target.params | self.experiment.params

    @property
    def variant(self) -> str:
        """Returns the variant's name, or "". A scenario that is run has at most one variant."""
        return next(iter(self.experiment.variants), "")

    @property
    def title(self) -> str:
        return titled(self.experiment.name, self.variant)

    @property
    def workload(self) -> Workload:
        changes = self.experiment.workload
        return changes.applied_to(self.target.workload) if changes else self.target.workload

    @property
    def checks(self) -> Checks:
        return self.target.checks.overlaid(self.experiment.checks)

    @property
    def delivery(self) -> Delivery | None:
        return self.experiment.delivery or self.target.delivery

    @property
    def names_double_run(self) -> bool:
        """Tells whether `checks` or `expect.fail` names `double-run`.

        If so, an overlap of runs is a finding whatever `delivery` allows.
        """
        expect = self.experiment.expect
        return "double-run" in (*self.checks, *(expect.fail if expect else ()))

    @property
    def linger(self) -> float:
        written = [
            each for each in (self.experiment.linger, self.target.linger) if each is not None
        ]
        return written[0] if written else self.checks.grace("stuck-running")

    @property
    def waivers(self) -> list[Waiver]:
        return self.own_waivers + self.target_waivers

    @property
    def own_waivers(self) -> list[Waiver]:
        return [waiver for waiver in self.experiment.waivers if isinstance(waiver, Waiver)]

    @property
    def target_waivers(self) -> list[Waiver]:
        return [waiver for waiver in self.target.waivers if isinstance(waiver, Waiver)]

    def variables(self, *, local: bool) -> set[str]:
        """Returns the names of the environment variables that the target reads."""
        parts: list[Any] = [call for _, call in self.target.calls()]
        parts += [node.local for node in self.target.nodes.values() if local]
        used = names_in([to_data(parts), list(self.params.values())])
        return {name.removeprefix("env.") for name in used if name.startswith("env.")}

    def changed(self, **changes: Any) -> "Scenario":
        """Returns a copy whose experiment has other values for some keys."""
        experiment = msgspec.structs.replace(self.experiment, **changes)
        return msgspec.structs.replace(self, experiment=experiment)
