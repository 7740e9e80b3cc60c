"""Memory, descriptors or a metric keep rising from one quiet point to the next."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any

from chaos.checks.base import Invariant
from chaos.checks.symptom import Symptom
from chaos.history.events import MetricsPoll, QuietEnded, UsagePoll
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks


class Growth(Invariant):
    EVENTS = (UsagePoll, MetricsPoll, QuietEnded)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._least: dict[tuple[str, str], float] = {}
        self._series: dict[tuple[str, str], tuple[tuple[int, int], list[float]]] = {}

    def see(
        self, event: UsagePoll | MetricsPoll | QuietEnded, changes: Changes
    ) -> Iterator[Symptom]:
        state = self.state
        if isinstance(event, QuietEnded):
            for (node, name), value in self._least.items():
                yield from self._compare(node, name, value)
            self._least = {}
        elif event.outcome == "ok" and state.quiet_since and event.start >= state.quiet_since:
            for name, value in self._watched(event).items():
                key = (event.node, name)
                self._least[key] = min(value, self._least.get(key, value))

    def _watched(self, poll: UsagePoll | MetricsPoll) -> dict[str, float]:
        if isinstance(poll, UsagePoll):
            return poll.values
        return {
            name: value
            for name, value in self.state.nodes[poll.node].metrics.items()
            if any(fnmatchcase(name, glob) for glob in self.settings.metrics)
        }

    def _compare(self, node: str, name: str, value: float) -> Iterator[Symptom]:
        epoch = (self.state.nodes[node].life, self.state.nodes[node].term)
        past_epoch, past = self._series.get((node, name), (epoch, []))
        values = [*past[-self.settings.rounds :], value] if past_epoch == epoch else [value]
        self._series[node, name] = (epoch, values)
        if len(values) <= self.settings.rounds:
            return
        self.examined += 1
        # Allocators and caches creep, so memory must also rise by a real share.
        floor = values[0] * (1 + self.settings.memory) if name == "memory" else values[0]
        if value > floor and all(before < after for before, after in pairwise(values)):
            self._series[node, name] = (epoch, [value])
            summary = (
                f"{name} on {node} rose at {self.settings.rounds} settles in a row, "
                f"from {values[0]:,.10g} to {value:,.10g}"
            )
            reason = f"{name.partition('{')[0]} keeps rising"
            yield Symptom(node, f"{name} of {node}", reason, summary, evidence={"counts": values})
