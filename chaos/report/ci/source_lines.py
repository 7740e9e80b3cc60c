"""This module finds the line of the experiment that asked for what a run did."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from chaos.history.result import FaultResult
from chaos.plan.timeline import unrolled
from chaos.spec.dump import to_data
from chaos.spec.experiment import Experiment
from chaos.spec.load import read_document
from chaos.spec.problems import BadInput, Problems
from chaos.spec.steps import Fault, walk
from chaos.spec.units import Duration


class SourceLines:
    """Every answer is line 1 if the file cannot be read."""

    def __init__(self, file: Path | None, seed: int) -> None:
        self._seed = seed
        self._experiment: Experiment | None = None
        with suppress(BadInput):
            self._experiment = read_document(Experiment, file, Problems()) if file else None

    def of_key(self, *keys: str) -> int:
        """Returns the line of the first of these keys that the file has."""
        root = self._experiment.where if self._experiment else None
        return next((root.key_at(key).line for key in keys if root and root.has(key)), 1)

    def of_steps(self) -> int:
        return self.of_key("steps", "soak")

    def of_fault(self, fault: FaultResult) -> int:
        """Returns the line of the fault's step, or of the key above if no one step fits best."""
        experiment, done = self._experiment, _settings(fault.step, fault.kind)
        if experiment and experiment.soak and fault.round is not None:
            written = [entry.fault for entry in experiment.soak.faults]
            return _best_line(written, fault.kind, done) or self.of_key("soak")
        planned = walk(unrolled(experiment.steps, self._seed)) if experiment else ()
        faults = [step for step in planned if isinstance(step, Fault)]
        # Steps that read the same still differ in what they drew from the seed.
        same_draw = [step for step in faults if step.draw == done.get("draw")]
        return _best_line(same_draw or faults, fault.kind, done) or self.of_steps()


def _settings(step: Any, kind: str) -> dict[str, Any]:
    body = step.get(kind, {}) if isinstance(step, dict) else {}
    return body if isinstance(body, dict) else {"operation" if kind == "do" else "nodes": body}


def _best_line(steps: list[Fault], kind: str, done: dict[str, Any]) -> int | None:
    """Of the steps that could have become `done`, picks the one that says the most."""
    lines: dict[int, set[int]] = {}
    for step in steps:
        fixed = {
            key: value
            for key, value in _settings(to_data(step), kind).items()
            if key != "draw" and not isinstance(_field(step, key), Duration)
        }
        if kind == step.KIND and all(done.get(key, value) == value for key, value in fixed.items()):
            fit = sum(1 if key in done else -1 for key in fixed)
            lines.setdefault(fit, set()).add(step.where.key_at().line)
    best = lines[max(lines)] if lines else set()
    return best.pop() if len(best) == 1 else None


def _field(step: Fault, key: str) -> Any:
    return getattr(step, key, None) or getattr(step, f"{key}_", None)
