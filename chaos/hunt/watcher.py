"""The watcher notes the moments that a running cluster shows, in bounded memory."""

import math
import re
import threading
from collections import Counter
from typing import NamedTuple

from chaos.history import events as e
from chaos.history.conditions import disagreements
from chaos.history.jobs import Job
from chaos.history.state import Changes, State
from chaos.hunt.terms import Moment, job_name
from chaos.spec.kinds import PLAIN
from chaos.store.templates import Templates

_LINES_A_SECOND = 2000
"""A node's lines beyond so many are stored and judged, but not mined."""
_READ = 200
"""The names of nodes are looked for in so many characters of a line."""
_REPEATS, _MOST_SIGHTINGS = 3, 5000
_AFTERMATH = 3.0
"""After a round with no settle, what comes within this time may be that round's doing."""


class SeenMoment(NamedTuple):
    at: float
    moment: Moment
    node: str = ""
    role: str = ""
    is_vacant: bool = False
    """If true, we knew of no leader."""
    about: str = ""
    """This is the role of another node that the line names."""


class Notes(NamedTuple):
    sightings: list[SeenMoment]
    """The sightings are in order, with only the first few of a moment after each step."""
    in_calm: Counter[Moment]
    """This counts how often each moment came between `calm_from` and the first fault."""
    calm_from: float
    missed_at: list[float]
    """Waits ran out at these times."""
    exits: list[e.NodeDown]
    workers: set[str]
    """These roles have started runs."""
    replaced: list[tuple[float, str]]
    """Each is when a run took the place of one that never ended, and the node of that one."""
    kinds_run: set[str]
    names: dict[str, str]
    """This maps a job's key to the name that its step gave it, or else to that of its kind."""
    steps_at: list[float] = []
    """Each step, and then the first settle, began at these times."""
    jobs_moved_at: list[float] = []
    """At these times, before that settle, a poll showed some job in a new state."""


class MomentWatcher:
    def __init__(self, state: State) -> None:
        self._state, self._lock = state, threading.Lock()
        target = state.target
        self._groups = {node: target.group_of(node) for node in target.nodes}
        self._templates = {group: Templates() for group in self._groups.values()}
        self._names = re.compile(
            rf"(?<![\w-])(?:{'|'.join(map(re.escape, target.nodes))})(?![\w-])"
        )
        self._mined: dict[str, tuple[int, int]] = {}
        self._leaders: dict[str, str | None] = {}
        self._workers: dict[str, str] = {}
        self.begin(math.inf)

    def begin(self, now: float, *, is_calm: bool = True) -> None:
        calm_from = now if is_calm else now + _AFTERMATH
        with self._lock:
            self._began, self._calm_until = now, math.inf
            self._notes = Notes([], Counter(), calm_from, [], [], set(), [], set(), {}, [], [])
            self._has_settled = False
            self._repeats: Counter[Moment] = Counter()

    def notes(self) -> Notes:
        with self._lock:
            notes = self._notes
            return notes._replace(
                sightings=sorted(notes.sightings, key=lambda each: each.at),
                in_calm=notes.in_calm.copy(),
                workers=notes.workers.copy(),
                kinds_run=notes.kinds_run.copy(),
                names=notes.names.copy(),
            )

    def hear(self, at: float, node: str, text: str) -> None:
        second, count = self._mined.get(node, (0, 0))
        count = count if second == int(at) else 0
        if at < self._began or count >= _LINES_A_SECOND:
            return
        lines = text.split("\n", _LINES_A_SECOND - count)[: _LINES_A_SECOND - count]
        self._mined[node] = int(at), count + len(lines)
        group, role = self._groups[node], self._state.role(node)
        is_vacant = self._state.leader is None
        for line in lines:
            # An indented line goes on from the one before it, as those of a stack trace do.
            if not line[:1].isspace() and (template := self._templates[group].of(line)):
                other = next((x for x in self._names.findall(line[:_READ]) if x != node), None)
                about = self._state.role(other) if other else ""
                self._note(
                    SeenMoment(at, Moment("log", group, template), node, role, is_vacant, about)
                )

    def see(self, event: e.Event, changes: Changes) -> None:
        if not self._has_settled and self._began <= event.t:
            self._has_settled = isinstance(event, e.SettleBegan)
            if self._has_settled or isinstance(event, e.StepBegan):
                self._notes.steps_at.append(event.t)
            if changes.transitions:
                self._notes.jobs_moved_at.append(event.t)
        match event:
            case e.JobsPoll():
                self._jobs(event.t, changes)
            case e.LedgerPoll():
                self._runs(event)
            case e.LeaderPoll():
                self._elections(event.t)
            case e.WorkersPoll() if event.workers:
                for worker in event.workers:
                    before, self._workers[worker.name] = (
                        self._workers.get(worker.name),
                        worker.state,
                    )
                    if before and worker.state not in (before, "up", e.UNKNOWN):
                        self._note(SeenMoment(event.t, Moment("worker", what=worker.state)))
            case e.StepBegan() | e.FaultBegan() | e.FaultEnded():
                with self._lock:
                    self._repeats.clear()
                    if isinstance(event, e.FaultBegan):
                        self._calm_until = min(self._calm_until, event.t)
            case e.WaitMissed():
                self._notes.missed_at.append(event.t)
            case e.NodeDown():
                self._notes.exits.append(event)

    def _jobs(self, now: float, changes: Changes) -> None:
        for job, before, after in changes.transitions:
            states = (before.state if before else "submitted", after.state if after else e.UNKNOWN)
            if job.ticket and len({*states, e.UNKNOWN}) == 3:
                # A wait cannot ask where a job came from, except that it had started.
                origin = states[0] if states[1] == "pending" else ""
                self._note(SeenMoment(now, Moment("job", what=states[1], before=origin)))
        ours = [job for job in changes.jobs if job.ticket]
        for job in (*ours, *changes.ended):
            self._note_job(job)
        for node, view, truth in set(disagreements(self._state, ours)):
            if e.UNKNOWN not in (view, truth):
                self._note(SeenMoment(now, Moment("view", self._groups[node], view, truth)))

    def _note_job(self, job: Job) -> None:
        state, ticket = self._state, job.ticket
        if ticket is None:
            return
        spec = family.ticket.spec if (family := state.families.of(job)) else ticket.spec
        with self._lock:
            if not spec.probe:
                self._notes.names[job.key] = spec.alias or job_name(spec.kind or PLAIN)
            if ticket.end and ticket.ended_as_asked and not ticket.cancel_asked:
                self._notes.kinds_run.add(spec.kind or PLAIN)
            self._notes.workers.update(map(state.role, ticket.workers & state.nodes.keys()))

    def _runs(self, poll: e.LedgerPoll) -> None:
        state = self._state
        for start in (each for each in poll.entries if each.kind == "start"):
            runs = state.ledger.runs(state.jobs.key_of(start.job))
            with self._lock:
                if start.node in state.nodes:
                    self._notes.workers.add(state.role(start.node))
                self._notes.replaced.extend((poll.t, x.node) for x in runs[-2:-1] if not x.ended)

    def _elections(self, now: float) -> None:
        elections = self._state.authority.elections
        for group, election in elections.items():
            before, self._leaders[group] = self._leaders.get(group), election.last_leader
            if before and before != election.last_leader:
                self._note(SeenMoment(now, Moment("leader", group if len(elections) > 1 else "")))

    def _note(self, sighting: SeenMoment) -> None:
        with self._lock:
            if sighting.at < self._began:
                return
            notes, moment = self._notes, sighting.moment
            if notes.calm_from <= sighting.at < self._calm_until:
                notes.in_calm[moment] += 1
            self._repeats[moment] += 1
            if self._repeats[moment] <= _REPEATS and len(notes.sightings) < _MOST_SIGHTINGS:
                notes.sightings.append(sighting)
