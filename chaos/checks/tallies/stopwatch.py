"""The stopwatch measures how long the cluster takes to get over each kind of fault."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from statistics import median
from typing import get_args

from chaos.checks.tallies.coverage import fault_label
from chaos.checks.tallies.episode import Episode
from chaos.history import events as e
from chaos.history.result import Milestone, Times
from chaos.history.state import Changes, State

SEVERAL = "several faults"


class Stopwatch:
    def __init__(self, open_symptoms: Callable[[], set[Hashable]]) -> None:
        self._open_symptoms = open_symptoms
        self._episodes: dict[int, Episode] = {}
        """Episodes are kept by their first fault. One stays until a later fault proves real."""
        self._times: dict[tuple[str, Milestone], list[tuple[float, float]]] = defaultdict(list)
        self._unreached: Counter[tuple[str, Milestone]] = Counter()
        self._measured: Counter[Milestone] = Counter()
        """This counts how often each milestone was reached in the episodes that are over."""

    @property
    def episode(self) -> Episode | None:
        return next(reversed(self._episodes.values()), None)

    @property
    def is_clean(self) -> bool:
        return self.episode is None or "clean" in self.episode.times

    def note_relapse(self, symptom: Hashable) -> None:
        """An open symptom has outlasted its grace, so the cluster is not clean while it lasts."""
        for episode in self._episodes.values():
            episode.note_relapse(symptom)

    def see(self, event: e.Event, state: State, changes: Changes) -> None:
        """Must be called after the checks, which say what is open."""
        match event:
            case e.FaultBegan() if event.disturbs:
                self._begin(event, state)
            case e.FaultProven() if event.id in self._episodes:
                self._proven(event)
            case e.Rebuilt() | e.Ended():
                if (last := self.episode) and not (isinstance(event, e.Ended) and event.early):
                    self._unreached.update((last.kind, each) for each in last.unreached)
                self._close(list(self._episodes))
        for episode in self._episodes.values():
            episode.follow(event, changes)

    def _begin(self, fault: e.FaultBegan, state: State) -> None:
        is_alone = len(state.calm.faults) == 1 and self.is_clean
        kind = fault_label(fault.kind, fault.step) if is_alone else SEVERAL
        is_tolerated = is_alone and state.calm.faults_are_tolerated
        self._episodes[fault.id] = Episode(
            kind, state, self._open_symptoms, is_tolerated=is_tolerated
        )

    def _proven(self, proof: e.FaultProven) -> None:
        faults = list(self._episodes)
        if not proof.effective:
            # It must neither flatter the times, nor stop the clocks of the fault before it.
            del self._episodes[proof.id]
            return
        began = self._episodes[proof.id].began
        self._close(faults[: faults.index(proof.id)], began)

    def _close(self, faults: list[int], cut_at: float = float("inf")) -> None:
        """What was reached only after the next fault had begun is no sample."""
        for episode in map(self._episodes.pop, faults):
            self._measured.update(x for x, at in episode.reached_at.items() if at <= cut_at)
            for milestone, (seconds, at) in episode.outcome.items():
                if at <= cut_at:
                    self._times[episode.kind, milestone].append((seconds, episode.began))

    def count(self, milestone: Milestone) -> int:
        under_way = sum(milestone in each.times for each in self._episodes.values())
        return self._measured[milestone] + under_way

    def table(self) -> dict[str, dict[Milestone, Times]]:
        """Returns the times of the episodes that are over."""
        keys = {*self._times, *self._unreached}
        kinds = sorted({kind for kind, _ in keys}, key=lambda kind: (kind == SEVERAL, kind))
        return {
            kind: {x: self._summed(kind, x) for x in get_args(Milestone) if (kind, x) in keys}
            for kind in kinds
        }

    def _summed(self, kind: str, milestone: Milestone) -> Times:
        samples, unreached = self._times.get((kind, milestone)), self._unreached[kind, milestone]
        if not samples:
            return Times(unreached=unreached)
        middle, (worst, worst_at) = median(seconds for seconds, _ in samples), max(samples)
        return Times(len(samples), round(middle, 2), round(worst, 2), worst_at, unreached)
