"""Letting the cluster come to rest, and measuring it there."""

from chaos.checks.leak import DUMPS
from chaos.checks.settling import fresh_probes, needs_probe, unread, unsettled
from chaos.history import events as e
from chaos.history.state import State
from chaos.run.stage import Stage

_LOOK_EVERY = 0.2
_PROBE_RUNTIME = 0.25
_PROBE_EVERY = 0.5
_SLACK = 15.0
_LONGEST = 900.0


class Prober:
    """Keeps one fresh job in the system until one has succeeded."""

    def __init__(self, stage: Stage, since: float) -> None:
        self._stage, self._since, self._sent_at = stage, since, -_PROBE_EVERY

    def tend(self) -> None:
        stage = self._stage
        with stage.recorder.reading() as state:
            due = (now := stage.recorder.now()) - self._sent_at >= _PROBE_EVERY
            if (
                due
                and needs_probe(state, self._since)
                and not any(fresh_probes(state, self._since))
            ):
                self._sent_at = now
                stage.workload.probe(min(stage.plan.workload.runtime.low, _PROBE_RUNTIME))


def settle(stage: Stage, *, keep_tolerated: bool = True) -> bool:
    """Whether the cluster came clean, apart from what has been reported."""
    recorder = stage.recorder
    stage.workload.pause()
    stage.injector.undo_all(keep_tolerated=keep_tolerated)
    recorder.record(e.SettleBegan())
    stage.polling.hurry()
    if waiting_for := _await_clean(stage):
        recorder.doubt(f"a settle ran out of time: {'; '.join(waiting_for[:3])}")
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


def _await_clean(stage: Stage) -> list[str]:
    recorder, judge = stage.recorder, stage.recorder.judge
    since = recorder.now()
    prober, revived = Prober(stage, since), set[str]()
    with recorder.reading() as state:
        runtimes = [job.ticket.runtime or 0 for job in state.jobs.ours.values() if job.ticket]
    patience = 2 * judge.longest_grace + _SLACK
    limit = since + 3 * max(runtimes, default=0) + max(_LONGEST, 4 * patience)
    while True:
        for node in _crashed(stage):
            if node in revived:
                return [f"{node} exits again when it is started"]
            revived.add(node)
            stage.cluster.start(node)
        prober.tend()
        if recorder.wait(lambda state: not any(unsettled(judge, since)), _LOOK_EVERY):
            return []
        with recorder.reading() as state:
            moved_at = max(since, state.calm_since, state.busy_until(), state.last_success)
            starved = sum(end > moved_at for end in state.overloads)
            if recorder.now() > min(moved_at + patience + starved, limit):
                return list(unsettled(judge, since))


def _crashed(stage: Stage) -> list[str]:
    with stage.recorder.reading() as state:
        asked = {
            n for fault in state.faults.values() if fault.effect == "down" for n in fault.nodes
        }
        return [name for name, node in state.nodes.items() if not node.up and name not in asked]


def quiet_point(stage: Stage) -> None:
    """Reads the idle cluster several times, for the checks that compare one rest with the next."""
    recorder, judge = stage.recorder, stage.recorder.judge
    recorder.record(e.QuietBegan())
    deadline = recorder.now() + 2 * judge.longest_grace + _SLACK
    looks = 0
    while recorder.now() < deadline:
        since = recorder.now()

        def missing(state: State, since: float = since) -> list[str]:
            return list(unread(state, since, {s.node for s in judge.persisting("unresponsive")}))

        stage.polling.hurry()
        if not recorder.wait(lambda state: not missing(state), deadline - since):
            break
        looks += 1
        with recorder.reading() as state:
            awake = list(filter(state.awake, state.nodes))
            # Before the cluster is ready no grace runs, so nothing would get decided.
            done = looks >= DUMPS and not (state.ready and any(judge.undecided()))
        if looks == 1 or done:
            stage.polling.measure_usage(awake)
        if done:
            recorder.record(e.QuietEnded())
            return
        recorder.sleep_until(since + _LOOK_EVERY * (1 if looks < DUMPS else 3))
    with recorder.reading() as state:
        reasons = [*unread(state, since, set()), *judge.undecided()]
    recorder.doubt(f"the cluster could not be read at rest: {'; '.join(reasons[:3])}")
    recorder.record(e.QuietEnded())
