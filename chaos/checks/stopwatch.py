"""How long the cluster takes to get over each fault."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from statistics import median
from typing import get_args

import msgspec

from chaos.checks.coverage import fault_label
from chaos.history import events as e
from chaos.history.nodes import NEVER
from chaos.history.reads import due_reads
from chaos.history.result import Milestone, Times
from chaos.history.state import Changes, State

SEVERAL = "several faults"
_TOPICS = ("leader", "jobs", "workers")
_STILL_TRYING = 1.0
"""For so long after a submit was turned away, we count as having work for the cluster."""


class Episode(msgspec.Struct):
    """A fault, or faults that ran into each other, and the way back."""

    kind: str
    began: float
    leader: str | None
    """Before it."""
    since: float | None
    """From when the cluster is to serve: at once if it tolerates the fault, else from its end."""
    ended: float | None = None
    lost_leader: bool = False
    idle: float = 0.0
    """The time since then in which we had no job for it."""
    counted_to: float = NEVER
    aftermath: set[Hashable] | None = None
    """The symptoms that were open once every node answered, and still are."""
    times: dict[Milestone, float] = {}

    def clocks(self) -> Iterator[tuple[Milestone, float]]:
        """Those that are running, each with the time that it counts from."""
        if self.since is not None and self.lost_leader and "leader" not in self.times:
            yield "leader", self.since
        if self.since is not None and "job" not in self.times:
            yield "job", self.since + self.idle
        if self.ended is not None and "clean" not in self.times:
            yield "clean", self.ended


class Stopwatch:
    def __init__(self, open_symptoms: Callable[[], set[Hashable]]) -> None:
        self._open_symptoms = open_symptoms
        self.episode: Episode | None = None
        """The latest one on this cluster."""
        self.reached: Counter[Milestone] = Counter()
        self._times: dict[tuple[str, Milestone], list[tuple[float, float]]] = defaultdict(list)
        self._unreached: Counter[tuple[str, Milestone]] = Counter()
        self._turned_away_at = NEVER

    @property
    def has_recovered(self) -> bool:
        return self.episode is None or {"job", "clean"} <= self.episode.times.keys()

    def see(self, event: e.Event, state: State, changes: Changes) -> None:
        """Comes after the checks, which say what is open."""
        match event:
            case e.FaultBegan() if event.disturbs:
                self._begin(event, state)
            case e.FaultProven() if not event.effective:
                # A fault that did nothing would flatter the times.
                if self.episode and self.episode.kind != SEVERAL and event.id in state.calm.faults:
                    self.episode = None
            case e.Withheld():
                self._turned_away_at = event.t
            case e.Answered() if event is state.last_submit and event.outcome != "accepted":
                self._turned_away_at = event.t
            case e.Rebuilt() | e.Ended():
                self._close(given_up=not (isinstance(event, e.Ended) and event.early))
        if self.episode and not self.has_recovered:
            self._follow(self.episode, event, state, changes)

    def _begin(self, fault: e.FaultBegan, state: State) -> None:
        earlier = self.episode
        is_alone = len(state.calm.faults) == 1 and (earlier is None or "clean" in earlier.times)
        self._close(given_up=False)
        since = fault.t if is_alone and state.calm.faults_are_tolerated else None
        kind = fault_label(fault.kind, fault.step) if is_alone else SEVERAL
        self.episode = Episode(kind, fault.t, state.authority.last_leader, since)

    def _follow(self, episode: Episode, event: e.Event, state: State, changes: Changes) -> None:
        if episode.ended is None and not state.calm.faults:
            episode.ended = event.t
            episode.since = event.t if episode.since is None else episode.since
        if state.target.elects and "clean" not in episode.times:
            episode.lost_leader |= state.leader is None or state.leader != episode.leader
        for milestone, since in list(episode.clocks()):
            if milestone == "leader":
                is_reached = state.leader is not None
            elif milestone == "job":
                is_reached = self._has_finished_a_job(episode, event, state, changes)
            else:
                is_reached = isinstance(event, e.Poll) and self._is_clean(episode, state, since)
            if is_reached:
                episode.times[milestone] = max(event.t - since, 0)
                self.reached[milestone] += 1

    def _has_finished_a_job(
        self, episode: Episode, event: e.Event, state: State, changes: Changes
    ) -> bool:
        if not isinstance(event, e.Poll) or event.start < (episode.since or 0):
            return False
        if any(job.ticket and job.ticket.end == "succeeded" for job in changes.ended):
            return True
        counted_to, episode.counted_to = max(episode.counted_to, episode.since or 0), event.t
        if not self._has_work(state):
            episode.idle += event.t - counted_to
        return False

    def _has_work(self, state: State) -> bool:
        return state.now - self._turned_away_at < _STILL_TRYING or any(
            job.state != "held" and not state.is_over(job) for job in state.jobs.ours.values()
        )

    def _is_clean(self, episode: Episode, state: State, ended: float) -> bool:
        if episode.aftermath is None:
            if not _all_answer(state, ended):
                return False
            episode.aftermath = self._open_symptoms()
        elif episode.aftermath:
            episode.aftermath &= self._open_symptoms()
        return not (episode.aftermath or state.authority.is_vacant)

    def _close(self, *, given_up: bool) -> None:
        episode, self.episode = self.episode, None
        if episode is None:
            return
        for milestone, seconds in episode.times.items():
            self._times[episode.kind, milestone].append((seconds, episode.began))
        if given_up and "clean" not in episode.times:
            self._unreached.update((episode.kind, milestone) for milestone, _ in episode.clocks())

    def table(self) -> dict[str, dict[Milestone, Times]]:
        """Of the episodes that are over."""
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


def last_reads(state: State) -> Iterator[e.Poll | None]:
    """Of all that tells whether the cluster has recovered."""
    return (state.nodes[node].last.get(x) for node, x in due_reads(state) if x in _TOPICS)


def _all_answer(state: State, since: float) -> bool:
    return (
        not (state.calm.starting or state.authority.is_vacant)
        and all(node.up for node in state.nodes.values())
        and all(poll and poll.answered and poll.start >= since for poll in last_reads(state))
    )
