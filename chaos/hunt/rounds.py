"""One cluster that plays the rounds it is sent, as one ordinary stored run."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from chaos.history.events import Doubted
from chaos.history.result import Result
from chaos.hunt.learning import Report
from chaos.hunt.watcher import MomentWatcher
from chaos.run.run import Run
from chaos.spec.steps import Step

_BRIEF = 1.0
_MOST_ROUNDS = 50
"""Then a new cluster takes over, so that replaying a run never takes long."""
_MOST_UNSETTLED = 3
"""So many rounds in a row may end with no settle. Some checks look only at a cluster at rest."""


class Round(NamedTuple):
    steps: Step
    is_brief: bool
    """It needs no settle if the cluster recovers."""


class ClusterReady(NamedTuple):
    path: str
    seconds: float


class Starting(NamedTuple):
    news: str


class Ailing(NamedTuple):
    """The cluster will probably be spent after this round."""

    since: float


Message = ClusterReady | Starting | Ailing | Report | Result


def play_rounds(run: Run, orders: Iterable[Round], tell: Callable[[Message], None]) -> Result:
    recorder = run.recorder
    watcher = MomentWatcher(recorder.judge.state)
    recorder.judge.onlooker, recorder.logs.onlooker = watcher.see, watcher.hear
    with run.guarded():
        run.bring_up()
        tell(ClusterReady(str(run.folder.path), recorder.now()))
        unsettled = 0
        for steps, is_brief in orders:
            recorder.raise_if_stopped()
            run.plan.rounds.append(steps)
            number = len(run.plan.rounds)
            if is_brief and unsettled < _MOST_UNSETTLED and number < _MOST_ROUNDS:
                run.plan.brief.append(number)
            run.folder.write_plan(run.plan)
            report, clean = _play(run, watcher, steps)
            unsettled = 0 if run.is_settled else unsettled + 1
            tell(report)
            if not clean or run.is_spoiled():
                run.leave_cluster(clean=clean)
                break
            if report.is_last:
                run.wind_down(clean=True)
                break
        else:
            recorder.raise_if_stopped()
            run.wind_down(clean=True)
    if recorder.stopping.is_set():
        _doubt_open_symptoms(run)
    return run.finish()


def _doubt_open_symptoms(run: Run) -> None:
    """Leaves out those that have only just begun, as symptoms do all the time."""
    with run.recorder.locked():
        for _, case in list(run.recorder.judge.cases()):
            if not case.overdue and case.age > _BRIEF:
                said = f"the hunt ended before the grace did: {case.symptom.summary}"
                run.recorder.record(Doubted(said, "open", case.symptom.node))


def _play(run: Run, watcher: MomentWatcher, steps: Step) -> tuple[Report, bool]:
    recorder, number = run.recorder, len(run.plan.rounds)
    with recorder.locked():
        counts = {each.signature: each.count for each in recorder.judge.result().findings}
    watcher.begin(began := recorder.now(), is_calm=run.is_settled)
    clean = run.play_round(number, steps)
    recorder.catch_up()
    with recorder.locked() as state:
        result, now = recorder.judge.result(), state.now
        doubts = recorder.judge.doubts_since(began)
        faults = [replace(fault) for fault in result.faults if fault.round == number]
        findings = [replace(x) for x in result.findings if x.count > counts.get(x.signature, 0)]
    notes = watcher.notes()
    is_last = not clean or run.is_spoiled() or number >= _MOST_ROUNDS
    settled_from = max([began, *(fault.until or fault.at for fault in faults)]) if faults else now
    report = Report(
        began, now, settled_from, faults, notes, findings, doubts, is_last, run.is_settled
    )
    return report, clean


def is_ailing(run: Run) -> bool:
    """Whether a symptom has been reported, or is half way through its grace."""
    with run.recorder.locked() as state:
        judge = run.recorder.judge
        return state.settling_since is not None and any(
            case.reported or case.age > max(judge.grace_of(name) / 2, _BRIEF)
            for name, case in judge.cases()
        )
