"""One cluster plays the rounds that it is sent, as one ordinary stored run."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from chaos.history.events import Doubted
from chaos.history.result import Deliveries, Result
from chaos.hunt.learning import Report
from chaos.hunt.overhearing import Overheard, Overhearing
from chaos.hunt.watcher import MomentWatcher
from chaos.run.run import SPENT, Condition, Run
from chaos.spec.steps import Step

_BRIEF = 1.0
_MOST_ROUNDS = 50
"""After so many a new cluster takes over, so that replaying a run never takes long."""
_MOST_UNSETTLED = 3
"""So many rounds in a row may end with no settle. Some checks look only at a cluster at rest."""


class Round(NamedTuple):
    steps: Step
    is_brief: bool
    """A brief round needs no settle if the cluster recovers."""
    is_unloaded: bool = False
    known: Collection[str] = ()
    """These signatures are of known causes."""
    listens: bool = False
    """If true, the round's report has the messages and syncs that it saw."""


class ClusterReady(NamedTuple):
    path: str
    seconds: float


class Starting(NamedTuple):
    news: str


Message = ClusterReady | Starting | Report | Result


class _Rounds:
    """Prepares each round as the run asks for it, and reports on it afterwards."""

    def __init__(self, run: Run) -> None:
        self._run, self._recorder = run, run.recorder
        self._watcher = watcher = MomentWatcher(run.recorder.judge.state)
        run.recorder.judge.onlooker, run.recorder.logs.onlooker = watcher.see, watcher.hear
        self._known: Collection[str] = ()
        self._began = 0.0
        self._counts: dict[str, int] = {}
        self._deliveries = Deliveries()
        self._overhearing: Overhearing | None = None

    def is_known(self, signature: str) -> bool:
        findings = self._recorder.judge.mark_waived()
        return signature in (*self._known, *(each.signature for each in findings if each.waived))

    def steps(self, orders: Iterable[Round]) -> Iterator[Step]:
        run, recorder, unsettled = self._run, self._recorder, 0
        for number, order in enumerate(orders, 1):
            steps, is_brief, is_unloaded, self._known, listens = order
            recorder.raise_if_stopped()
            unsettled = unsettled + 1 if run.condition == "recovered" else 0
            run.plan.rounds.append(steps)
            if is_brief and unsettled < _MOST_UNSETTLED and number < _MOST_ROUNDS:
                run.plan.brief.append(number)
            if is_unloaded:
                run.plan.unloaded.append(number)
            run.folder.write_plan(run.plan)
            with recorder.locked():
                before = recorder.judge.result()
                self._counts = {x.signature: x.count for x in before.findings}
                self._deliveries = before.deliveries or Deliveries()
            self._overhearing = Overhearing(run.stage) if listens else None
            self._began = recorder.now()
            self._watcher.begin(self._began, is_calm=not unsettled)
            yield steps
        recorder.raise_if_stopped()

    def report(self, condition: Condition) -> Report:
        recorder, began, number = self._recorder, self._began, len(self._run.plan.rounds)
        overheard = self._overhearing.end() if self._overhearing else Overheard()
        recorder.catch_up()
        with recorder.locked() as state:
            result, now = recorder.judge.result(), state.now
            doubts = recorder.judge.doubts_since(began)
            strained = state.hazards.strained_since(began)
            faults = [replace(fault) for fault in result.faults if fault.round == number]
            new = [
                replace(x) for x in result.findings if x.count > self._counts.get(x.signature, 0)
            ]
        settled_from = max([began, *(x.until or x.at for x in faults)]) if faults else now
        is_last, has_settled = (
            condition in SPENT or number >= _MOST_ROUNDS,
            condition != "recovered",
        )
        notes = self._watcher.notes()
        allowed = _allowed(self._deliveries, result.deliveries or Deliveries())
        return Report(
            *(began, now, settled_from, faults, notes, new, doubts),
            *(is_last, has_settled, overheard, allowed, strained),
        )


def _allowed(before: Deliveries, after: Deliveries) -> str:
    words = {
        "a job never finished": after.never_finished > before.never_finished,
        "a job finished twice": (after.finished_twice or 0) > (before.finished_twice or 0),
        "a job is shown wrongly": (after.wrong_end or 0) > (before.wrong_end or 0),
    }
    return "; ".join(said for said, has_happened in words.items() if has_happened)


def play_rounds(run: Run, orders: Iterable[Round], tell: Callable[[Message], None]) -> Result:
    rounds = _Rounds(run)
    with run.guarded():
        run.bring_up()
        tell(ClusterReady(str(run.folder.path), run.recorder.now() / run.plan.speed))
        for condition in run.play(rounds.steps(orders), rounds.is_known):
            tell(report := rounds.report(condition))
            if report.is_last:
                break
        if run.condition in SPENT:
            run.leave_cluster()
        else:
            run.wind_down()
    if run.recorder.stopping.is_set():
        _doubt_open_symptoms(run)
    return run.finish()


def _doubt_open_symptoms(run: Run) -> None:
    """Leaves out the symptoms that have only just begun, as symptoms do all the time."""
    with run.recorder.locked():
        for _, case in list(run.recorder.judge.cases()):
            if not case.overdue and case.age > _BRIEF:
                said = f"the hunt ended before the grace did: {case.symptom.summary}"
                run.recorder.record(Doubted(said, "open", case.symptom.node))
