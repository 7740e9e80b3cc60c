"""An episode is one fault, or faults that ran into each other, and the cluster's way back."""

from collections.abc import Callable, Hashable, Iterable, Iterator

from chaos.history import events as e
from chaos.history.nodes import NEVER
from chaos.history.reads import due_reads, is_fresh_answer
from chaos.history.result import Milestone
from chaos.history.state import Changes, State
from chaos.history.ticket import Ticket

_TOPICS = ("leader", "jobs", "workers")
_STILL_TRYING = 1.0
"""For so long after a submit was turned away, we count as having work for the cluster."""


class Episode:
    def __init__(
        self,
        kind: str,
        state: State,
        open_symptoms: Callable[[], set[Hashable]],
        *,
        is_tolerated: bool,
    ) -> None:
        """If the fault `is_tolerated`, the cluster is to serve on while it lasts."""
        self.kind, self._state, self._open_symptoms = kind, state, open_symptoms
        self.began, self.faults = state.now, set(state.calm.faults)
        self.since = state.now if is_tolerated else None
        """The cluster is to serve from this time on."""
        self.ended: float | None = None
        self.times: dict[Milestone, float] = {}
        self.reached_at: dict[Milestone, float] = {}
        self.at_least: dict[Milestone, float] = {}
        """Each milestone took at least this long, by reads that showed it not yet reached."""
        self.unseen: dict[Milestone, float] = {}
        """Each milestone may have taken this long, while reads failed."""
        self._leader = state.authority.last_leader
        self._vacant_since: float | None = None
        self._job = _JobClock(state)
        self._aftermath: set[Hashable] | None = None
        self._relapses: set[Hashable] = set()
        """These open symptoms have outlasted their grace, whenever they first showed."""
        self._is_unsettled = False
        self._mended_at = NEVER
        """The last relapse ended then, or a settle came clean after one that did not."""

    def note_relapse(self, symptom: Hashable) -> None:
        self._relapses.add(symptom)

    @property
    def outcome(self) -> dict[Milestone, tuple[float, float]]:
        """Returns each milestone's time, and when it was reached. A relapse takes `clean` back."""
        reached = {each: (seconds, self.reached_at[each]) for each, seconds in self.times.items()}
        if self._relapses or self._is_unsettled:
            reached.pop("clean", None)
        elif "clean" in reached and self.ended is not None:
            mended = self._mended_at - self.ended, self._mended_at
            reached["clean"] = max(reached["clean"], mended)
        return reached

    @property
    def unreached(self) -> list[Milestone]:
        awaited: dict[Milestone, bool] = {
            "leader": self._vacant_since is not None and "clean" not in self.times,
            "job": self._job.is_running and "job" not in self.times,
            "clean": self.ended is not None and "clean" not in self.outcome,
        }
        return [milestone for milestone, is_awaited in awaited.items() if is_awaited]

    def follow(self, event: e.Event, changes: Changes) -> None:
        state = self._state
        if self.ended is None and self.faults.isdisjoint(x.id for x in state.calm.felt):
            self.ended = event.t
            self.since = event.t if self.since is None else self.since
        if "clean" not in self.times:
            if state.target.elects:
                self._follow_leader(event)
            if self.ended is not None and isinstance(event, e.Poll):
                self._follow_symptoms(event.t, self.ended)
        if self.since is not None and "job" not in self.times:
            self._follow_jobs(event, changes, self.since)
        self._follow_relapses(event)

    def _follow_relapses(self, event: e.Event) -> None:
        if self._relapses and isinstance(event, e.Poll):
            self._relapses &= self._open_symptoms()
            self._mended_at = event.t
            if self._relapses and self.ended is not None:
                self._note("clean", _oldest(_last_reads(self._state, _TOPICS)) - self.ended)
        elif isinstance(event, e.Doubted) and (event.kind, event.step) == ("wait", "settle"):
            self._is_unsettled = True
        elif self._is_unsettled and isinstance(event, e.QuietBegan):
            self._is_unsettled, self._mended_at = False, event.t

    def _follow_leader(self, event: e.Event) -> None:
        """The time for `leader` is that of the longest vacancy."""
        leader, now = self._state.leader, event.t
        if self._vacant_since is None and leader != self._leader:
            self._vacant_since = now
        if self._vacant_since is None:
            return
        start = now if self.since is None else max(self._vacant_since, self.since)
        if leader:
            self._leader, self._vacant_since = leader, None
            self._reach("leader", now - start)
        elif isinstance(event, e.LeaderPoll):
            self._note("leader", _oldest(_last_reads(self._state, ("leader",))) - start)

    def _follow_jobs(self, event: e.Event, changes: Changes, since: float) -> None:
        clock = self._job
        if clock.see(event, changes, since):
            self._reach("job", clock.seconds)
        elif isinstance(event, e.Poll):
            listed_at = self._state.authority.listed_at
            self._note("job", clock.seconds - (event.t - listed_at))
            if listed_at == NEVER:
                self.unseen["job"] = clock.seconds

    def _follow_symptoms(self, now: float, ended: float) -> None:
        state, reads = self._state, list(_last_reads(self._state, _TOPICS))
        if self._aftermath is not None:
            self._aftermath &= self._open_symptoms()
        elif (
            not (state.calm.starting or state.authority.is_vacant)
            and all(node.up for node in state.nodes.values())
            and all(is_fresh_answer(poll, ended) for poll in reads)
        ):
            self._aftermath = self._open_symptoms()
        if self._aftermath == set() and not state.authority.is_vacant:
            self._reach("clean", now - ended)
        else:
            self._note("clean", _oldest(reads) - ended)

    def _reach(self, milestone: Milestone, seconds: float) -> None:
        if seconds >= self.times.get(milestone, 0):
            self.times[milestone], self.reached_at[milestone] = seconds, self._state.now

    def _note(self, milestone: Milestone, seconds: float) -> None:
        self.at_least[milestone] = max(self.at_least.get(milestone, 0), seconds)


class _JobClock:
    """This clock runs while the cluster owes us a job that it had yet to start."""

    def __init__(self, state: State) -> None:
        self._state, self.seconds, self.is_running = state, 0.0, False
        self._counted_to = self._turned_away_at = NEVER
        self._fresh: set[str] = set()
        self._due: dict[str, tuple[Ticket, float]] = {}
        """Each fresh job that has started should end at its time."""

    def see(self, event: e.Event, changes: Changes, since: float) -> bool:
        """Tells whether a fresh job has now succeeded."""
        state = self._state
        if self.is_running:
            self.seconds += event.t - max(self._counted_to, since)
        self._counted_to = event.t
        refused = event is state.last_submit and state.last_submit.outcome != "accepted"
        if refused or isinstance(event, e.Withheld):
            self._turned_away_at = event.t
        if isinstance(event, e.JobsPoll | e.Answered | e.Withheld):
            self._review(since)
        return any(
            job.key in self._fresh and job.ticket and job.ticket.end == "succeeded"
            for job in changes.ended
        )

    def _review(self, since: float) -> None:
        state = self._state
        is_owed = state.now - self._turned_away_at < _STILL_TRYING
        for key, job in state.jobs.ours.items():
            if (ticket := job.ticket) is None or ticket.is_service or ticket.is_bound:
                continue
            waits = job.state == "pending" and state.authority.read_at(job) >= since
            if waits or ticket.asked_at >= since:
                self._fresh.add(key)
            if key in self._fresh and not (ticket.spec.fails or ticket.cancel_asked):
                is_owed |= job.state != "held" and not state.is_over(job)
                if job.state == "running":
                    self._due.setdefault(key, (ticket, job.since + (ticket.spec.runtime or 0)))
        ends = [at for ticket, at in self._due.values() if not ticket.cancel_asked]
        # The time for which a job was asked to run is not the cluster's.
        self.is_running = is_owed and state.now >= min(ends, default=NEVER)


def _last_reads(state: State, topics: tuple[str, ...]) -> Iterator[e.Poll | None]:
    return (state.nodes[node].last.get(x) for node, x in due_reads(state) if x in topics)


def _oldest(reads: Iterable[e.Poll | None]) -> float:
    return min((poll.start if poll else NEVER for poll in reads), default=NEVER)
