"""A settle lets the cluster come to rest, and measures it there."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from chaos.checks.invariants.leak import DUMPS
from chaos.checks.judging.settling import (
    Reported,
    backlog,
    fresh_probes,
    undecided,
    under_way,
    unread,
    unsettled,
)
from chaos.history import events as e
from chaos.history.exits import LOOP
from chaos.history.state import State
from chaos.run.stage import Stage

_LOOK_EVERY = 0.2
_PROBE_RUNTIME = 0.25
_PROBE_EVERY = 0.5
_SLACK = 15.0
_LONGEST = 900.0
_SAY_EVERY = 30.0
_REASONS = 3


class Wait:
    """This says now and then what it waits for, so that a long wait does not look like a hang."""

    def __init__(self, stage: Stage, reasons: Callable[[State], Iterable[str]]) -> None:
        self._recorder, self._reasons = stage.recorder, reasons
        self._due = stage.recorder.now() + _SAY_EVERY

    def until(self, condition: Callable[[State], object], deadline: float) -> bool:
        recorder = self._recorder
        while not recorder.wait(condition, min(deadline, self._due) - recorder.now()):
            if recorder.now() >= deadline:
                return False
            self.speak_if_due(deadline)
        return True

    def speak_if_due(self, deadline: float) -> None:
        recorder = self._recorder
        with recorder.locked() as state:
            if (now := recorder.now()) >= self._due:
                self._due = now + _SAY_EVERY
                if reasons := list(islice(self._reasons(state), _REASONS)):
                    recorder.record(e.StillWaiting(reasons, round(max(deadline - now, 0), 1)))


class Prober:
    """A prober keeps one fresh job in the system until one has succeeded."""

    def __init__(self, stage: Stage, since: float) -> None:
        self._stage, self._since, self._sent_at = stage, since, -_PROBE_EVERY

    def tend(self) -> None:
        stage = self._stage
        with stage.recorder.locked() as state:
            due = (now := stage.recorder.now()) - self._sent_at >= _PROBE_EVERY
            needed = state.fresh_success < self._since and not any(fresh_probes(state, self._since))
            if due and needed and not Reported(stage.recorder.judge).no_fresh_job:
                self._sent_at = now
                stage.workload.probe(min(stage.plan.workload.runtime.low, _PROBE_RUNTIME))


def settle(stage: Stage, *, keep_tolerated: bool = True) -> bool:
    """Returns whether the cluster came clean, apart from what has been reported."""
    recorder = stage.recorder
    stage.workload.pause()
    stage.injector.undo_all(keep_tolerated=keep_tolerated)
    recorder.record(e.SettleBegan())
    stage.polling.hurry()
    waiting_for = _await_clean(stage)
    if not waiting_for and stage.workload.try_again():
        waiting_for = _await_clean(stage)
    if waiting_for:
        said = f"a settle ran out of time: {'; '.join(waiting_for[:_REASONS])}"
        recorder.record(e.Doubted(said, "wait", step="settle"))
    else:
        quiet_point(stage)
    recorder.record(e.SettleEnded())
    return not waiting_for


def settle_fully(stage: Stage) -> bool:
    """Tolerated faults stay at first, because healing can hide a bug."""
    clean = settle(stage)
    if stage.injector.in_force:
        clean &= settle(stage, keep_tolerated=False)
    return clean


def recovers(stage: Stage, sightings: int) -> bool:
    """Tells whether the cluster recovers under its workload, with no finding beyond these."""
    recorder, judge = stage.recorder, stage.recorder.judge
    if stage.injector.in_force:
        return False
    with recorder.locked() as state:
        since = state.calm.last_fault_at or 0

    def has_recovered(state: State) -> bool:
        return judge.has_recovered and state.last_success > since and not any(backlog(state, since))

    stage.polling.hurry()
    is_over = recorder.wait(
        lambda state: judge.sightings > sightings or has_recovered(state), judge.longest_grace / 2
    )
    with recorder.locked():
        return is_over and judge.sightings == sightings and not judge.wants_a_rest


def linger(stage: Stage, seconds: float) -> bool:
    """Watches until the last fault is so long past, and tells whether the cluster is clean."""
    recorder = stage.recorder
    with recorder.locked() as state:
        last_fault_at, now = state.calm.last_fault_at, recorder.now()
    if last_fault_at is None or now >= last_fault_at + seconds:
        return True
    recorder.record(e.LingerBegan(round(last_fault_at + seconds - now, 1)))
    recorder.sleep_until(last_fault_at + seconds)
    return settle(stage)


def leave_off(stage: Stage) -> None:
    """Stops watching a clean cluster, at a moment when no symptom is open."""

    def open_matters(state: State) -> Iterator[str]:
        yield from undecided(stage.recorder.judge)
        yield from unread(state, 0, excused)
        if state.families.periodic:
            # A standing job may have fired since the settle.
            yield from under_way(stage.recorder.judge)

    def stop_if_decided(state: State) -> bool:
        if any(open_matters(state)):
            return False
        stage.stop_watching()
        return True

    with stage.recorder.locked():
        excused = Reported(stage.recorder.judge).nodes
    Wait(stage, open_matters).until(stop_if_decided, stage.recorder.now() + _patience(stage))


def _patience(stage: Stage) -> float:
    with stage.recorder.locked():
        judge = stage.recorder.judge
        backoffs = [kind.backoff or 0 for kind in judge.scenario.target.kinds.values()]
        return 2 * judge.longest_grace + judge.longest_period + max(backoffs, default=0) + _SLACK


def _await_clean(stage: Stage) -> list[str]:
    recorder, judge = stage.recorder, stage.recorder.judge
    with recorder.locked() as state:
        since = state.settling_since or 0
        tickets = [job.ticket for job in state.jobs.ours.values() if job.ticket]
    prober, revived, patience = Prober(stage, since), set[str](), _patience(stage)
    longest_job = max((ticket.spec.runtime or 0 for ticket in tickets), default=0)
    limit = since + 3 * longest_job + max(_LONGEST, 4 * patience) + state.start_timeout

    def reasons(state: State) -> Iterator[str]:
        yield from _clock_to_wait_for(state.hazards.caught_up_at - recorder.now())
        yield from unsettled(judge, since)

    moved_at, wait = since, Wait(stage, reasons)
    while True:
        for node in _crashed(stage):
            if node in revived:
                return [f"{node} exits again when it is started"]
            revived.add(node)
            stage.supervisor.revive(node)
        if _is_kept_exiting(stage, since):
            # A fault that keeps a supervised node exiting leaves no calm time, tolerated or not.
            stage.injector.undo_all(keep_tolerated=False)
        prober.tend()
        if recorder.wait(lambda state: not any(unsettled(judge, since)), _LOOK_EVERY):
            return []
        with recorder.locked() as state:
            now, hazards = recorder.now(), state.hazards
            moved_at = max(moved_at, _last_move(state, now))
            due_from = moved_at
            if hazards.services_down:
                due_from = max(due_from, state.undisturbed_since + state.start_timeout)
            if hazards.caught_up_at + patience <= limit:
                due_from = max(due_from, hazards.caught_up_at)
            deadline = min(due_from + patience + hazards.overloaded(due_from, now), limit)
            if now > deadline:
                return list(reasons(state))
        wait.speak_if_due(deadline)


def _last_move(state: State, now: float) -> float:
    """Returns when the cluster last did something, or had a reason not to."""
    if state.calm.starting or state.calm.backing_off:
        return now
    return max(state.undisturbed_since, state.busy_until(), state.last_success)


def _clock_to_wait_for(seconds: float) -> list[str]:
    if seconds <= 0:
        return []
    return [f"a clock was ahead, and timers may wait {seconds:.0f}s more for it to catch up"]


def _crashed(stage: Stage) -> list[str]:
    with stage.recorder.locked() as state:
        down = [name for name, node in state.nodes.items() if not node.up]
        return [
            name
            for name in down
            if not (
                state.calm.is_meant_to_be_down(name) or stage.supervisor.will_revive(state, name)
            )
        ]


def _is_kept_exiting(stage: Stage, since: float) -> bool:
    with stage.recorder.locked() as state:
        return any(
            node.brief_lives >= LOOP and node.up_since > since and state.calm.is_under_a_fault(name)
            for name, node in state.nodes.items()
        )


def quiet_point(stage: Stage) -> None:
    """Reads the idle cluster several times, for the checks that compare one rest with the next."""
    recorder, judge = stage.recorder, stage.recorder.judge
    recorder.record(e.QuietBegan())
    deadline = recorder.now() + _patience(stage)
    looks, since = 0, recorder.now()
    wait = Wait(stage, lambda state: [*undecided(judge), *unread(state, since, set())])
    while recorder.now() < deadline:
        since = recorder.now()

        def missing(state: State, since: float = since) -> list[str]:
            return list(unread(state, since, Reported(judge).nodes))

        stage.polling.hurry()
        if not wait.until(lambda state: not missing(state), deadline):
            break
        looks += 1
        with recorder.locked() as state:
            awake = list(filter(state.awake, state.nodes))
            # Before the cluster is ready no grace runs, so nothing would get decided.
            done = looks >= DUMPS and not any(
                undecided(judge) if state.ready else judge.suspicions()
            )
        if looks == 1 or done:
            stage.polling.measure_usage(awake)
        if done:
            recorder.record(e.QuietEnded())
            return
        wait.speak_if_due(deadline)
        recorder.sleep_until(since + _LOOK_EVERY * (1 if looks < DUMPS else 3))
    with recorder.locked() as state:
        reasons = [*unread(state, since, set()), *undecided(judge)]
    said = f"the cluster could not be read at rest: {'; '.join(reasons[:_REASONS])}"
    recorder.record(e.Doubted(said, "unread"))
    recorder.record(e.QuietEnded())
