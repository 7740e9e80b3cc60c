"""Memory, descriptors or a metric keep rising from one quiet point to the next."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from chaos.checks.base import Invariant
from chaos.checks.symptom import Symptom
from chaos.history.events import MetricsPoll, QuietEnded, UsagePoll
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks


@dataclass
class _Series:
    """One quantity of one node, at the quiet points of one life and one term."""

    epoch: tuple[int, int]
    points: int = 0
    climb: list[float] = field(default_factory=list)
    """The latest values, each higher than the one before."""

    def add(self, value: float) -> None:
        self.points += 1
        if self.climb and value <= self.climb[-1]:
            self.climb = []
        self.climb.append(value)


class Growth(Invariant):
    EVENTS = (UsagePoll, MetricsPoll, QuietEnded)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._least: dict[tuple[str, str], float] = {}
        self._series: dict[tuple[str, str], _Series] = {}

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
        rounds = self.settings.rounds
        series = self._series.get((node, name))
        if series is None or series.epoch != epoch:
            series = self._series[node, name] = _Series(epoch)
        series.add(value)
        self.examined += series.points > rounds
        if len(series.climb) <= rounds:
            return
        # Half of a long climb: a slow leak adds up there, and a warm-up has levelled off.
        values = series.climb[-1 - max(rounds, len(series.climb) // 2) :]
        # Allocators and caches creep, so memory must also rise by a real share.
        if name != "memory" or value > values[0] * (1 + self.settings.memory):
            series.climb = [value]
            summary = (
                f"{name} on {node} rose at {len(values) - 1} settles in a row, "
                f"from {values[0]:,.10g} to {value:,.10g}"
            )
            reason = f"{name.partition('{')[0]} keeps rising"
            yield Symptom(node, f"{name} of {node}", reason, summary, evidence={"counts": values})
