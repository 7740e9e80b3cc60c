"""Memory, descriptors or a metric keep rising from one quiet point to the next."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any

from chaos.checks.invariants.base import Invariant
from chaos.checks.symptoms.symptom import FORBIDDEN, Symptom
from chaos.history.events import Ended, MetricsPoll, QuietEnded, Rebuilt, UsagePoll
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks


@dataclass
class _Series:
    """One quantity of one node, at the quiet points of one life and one term."""

    epoch: tuple[int, int]
    values: list[float] = field(default_factory=list)


class Growth(Invariant):
    EVENTS = (UsagePoll, MetricsPoll, QuietEnded, Rebuilt, Ended)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._least: dict[tuple[str, str], float] = {}
        self._series: dict[tuple[str, str], _Series] = {}

    def see(
        self, event: UsagePoll | MetricsPoll | QuietEnded | Rebuilt | Ended, changes: Changes
    ) -> Iterator[Symptom]:
        state = self.state
        if isinstance(event, QuietEnded):
            for (node, name), value in self._least.items():
                yield from self._compare(node, name, value)
            self._least = {}
        elif isinstance(event, Rebuilt | Ended):
            for node, name in list(self._series):
                yield from self._close(node, name)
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
        series = self._series.get((node, name))
        if series is None or series.epoch != epoch:
            yield from self._close(node, name)
            series = self._series[node, name] = _Series(epoch)
        series.values.append(value)
        rounds = self.settings.rounds
        latest = series.values[-1 - rounds :]
        if len(latest) > rounds:
            self.examined += 1
            if self._rises(name, latest) and not (name == "memory" and self._has_levelled(latest)):
                series.values = [value]
                yield _symptom(node, name, f"at {rounds} settles in a row", latest)

    def _close(self, node: str, name: str) -> Iterator[Symptom]:
        """Until a series has ended, a slow leak looks like a cache that is still filling."""
        series = self._series.pop((node, name), None)
        if series is None or name != "memory":
            return
        # The first half is left to warming up.
        late, stretches = series.values[len(series.values) // 2 :], self.settings.rounds + 1
        if len(late) < stretches:
            return
        # The least of each stretch, so that a collector's ups and downs do not count.
        edges = [len(late) * n // stretches for n in range(stretches + 1)]
        lows = [min(late[start:end]) for start, end in pairwise(edges)]
        mean_step = (lows[-1] - lows[0]) / (stretches - 1)
        if self._rises(name, lows) and lows[-1] - lows[-2] > mean_step / 2:
            yield _symptom(node, name, f"through its last {len(late)} settles", lows)

    def _has_levelled(self, values: list[float]) -> bool:
        """A process that starts cold gains the whole share in its first rounds, and then creeps."""
        least_step: float = values[-1] * self.settings.memory / self.settings.rounds / 2
        return values[-1] - values[-2] < least_step

    def _rises(self, name: str, values: list[float]) -> bool:
        # Allocators and caches creep, so memory must also rise by a real share.
        floor = values[0] * (1 + self.settings.memory) if name == "memory" else values[0]
        return values[-1] > floor and all(before < after for before, after in pairwise(values))


def _symptom(node: str, name: str, when: str, values: list[float]) -> Symptom:
    summary = f"{name} on {node} rose {when}, from {values[0]:,.10g} to {values[-1]:,.10g}"
    reason = f"{name.partition('{')[0]} keeps rising"
    return Symptom(
        node, f"{name} of {node}", reason, summary, evidence={"counts": values}, claim=FORBIDDEN
    )
