"""This module writes the file that a hunt leaves for each cause."""

import re
import zlib
from collections.abc import Collection
from pathlib import Path

from chaos.hunt.log import HuntLog
from chaos.report.wording.rates import hit_rate_comment
from chaos.search.reproduction import Candidate
from chaos.search.shrunk import write_experiment
from chaos.spec.checks import Checks
from chaos.spec.dump import to_data
from chaos.spec.scenario import Scenario
from chaos.store.hunt import Cause


class Reproducers:
    def __init__(self, scenario: Scenario, log: HuntLog) -> None:
        self._scenario, self._log, self._folder = scenario, log, log.settings.output

    def write(
        self, cause: Cause, best: Candidate, idle_checks: Collection[str], speed: int
    ) -> None:
        """Leaves out the `idle_checks`: to name one is a doubt, so the file could never pass."""
        cause.steps, cause.workload = to_data(best.steps), to_data(best.workload)
        signature, named = cause.signatures[0], self._scenario.experiment.checks
        checks = Checks({name: each for name, each in named.items() if name not in idle_checks})
        file, is_new = self._path(cause), not cause.file
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            scenario = self._scenario.changed(checks=checks)
            write_experiment(scenario, signature, best, file, self._comment(cause, speed))
            cause.file, cause.text = str(file), file.read_text(encoding="utf-8")
        except OSError as error:
            cause.remark = f"cannot write in {self._folder}: {error.strerror}"
            return
        if is_new:
            self._log.say(f"wrote {cause.file}", "bold")

    def remove(self, cause: Cause) -> None:
        """Removes the file of a cause that another cause's reproducer has turned out to show."""
        if cause.file:
            Path(cause.file).unlink(missing_ok=True)
            cause.file = ""

    def _path(self, cause: Cause) -> Path:
        signature = cause.signatures[0]
        words = "-".join(re.findall(r"[a-z0-9]+", signature.lower()))[:60].rstrip("-")
        number = zlib.crc32((signature + cause.faults).encode(errors="replace"))
        return self._folder / f"{words}-{number:08x}.yaml"

    def _comment(self, cause: Cause, speed: int) -> str:
        lines = ["Hit rate: not measured."]
        if cause.runs:
            lines = [hit_rate_comment(cause.hits, cause.runs, self._log.settings.runtime, speed)]
        lines += [f"It has shown only at speed {cause.speed}."] if cause.speed > 1 else []
        lines += ["Other faults lead to this signature too."] if cause.faults else []
        lines += [f"The hunt saw it once, and {cause.remark}."] if cause.remark else []
        return "\n".join([*lines, *(f"Also shows {other}" for other in cause.signatures[1:])])
