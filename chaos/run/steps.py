"""Carries out planned steps on time."""

from collections.abc import Callable
from random import Random
from typing import NoReturn

from chaos.faults.select import callee, select
from chaos.history.events import Asserted, Doubted, JobSpec, StepBegan, WaitMissed, child_key
from chaos.history.journal import Stopped
from chaos.history.state import State
from chaos.run.errors import explain
from chaos.run.settle import settle
from chaos.run.stage import Stage
from chaos.spec import steps as s
from chaos.spec.dump import in_words, to_data
from chaos.spec.kinds import PLAIN

_CATCH_UP = 0.25
"""Lateness up to this is made up by the next sleep. Beyond it, the plan shifts."""
_PATIENCE = 10.0


class StepFailed(Exception):
    """The remaining steps make no sense. The doubt or the finding is already on record."""


class Stepper:
    """One line of steps. Its cursor is when the next step is due, so small delays never add up."""

    def __init__(
        self, stage: Stage, since: float | None = None, is_spoiled: Callable[[], bool] = bool
    ) -> None:
        """The steps end at a settle after which the cluster `is_spoiled`."""
        self._stage, self._recorder, self._is_spoiled = stage, stage.recorder, is_spoiled
        self._cursor = self._recorder.now()
        self._since = self._cursor if since is None else since
        """When the step before began."""
        self.submitted: list[str] = []
        """The jobs of the last `submit`."""

    def run(self, steps: list[s.Step]) -> None:
        for step in steps:
            self._recorder.raise_if_stopped()
            began = self._recorder.now()
            if not isinstance(step, s.Settle):
                self._stage.workload.resume()
            # A fault announces itself, and must not wait for this.
            if not isinstance(step, s.Fault | s.Parallel):
                self._recorder.record(StepBegan(in_words(step)))
            self._carry_out(step)
            self._since = began

    def _carry_out(self, step: s.Step) -> None:
        match step:
            case s.Sleep():
                self._pass(step.for_.low)
                return
            case s.Fault():
                self._fault(step)
                return
            case s.Undo():
                self._stage.injector.undo_step(step)
                return
            case s.Submit():
                self._submit(step)
            case s.Wait():
                self._wait(step)
            case s.Settle():
                settle(self._stage)
                if self._is_spoiled():
                    raise StepFailed("the cluster stays broken")
            case s.Parallel():
                self._parallel(step)
        self._cursor = self._recorder.now()

    def _pass(self, seconds: float) -> None:
        if (now := self._recorder.now()) - self._cursor > _CATCH_UP:
            self._cursor = now
        self._cursor += seconds
        self._recorder.sleep_until(self._cursor)

    def _fault(self, step: s.Fault) -> None:
        fault = self._stage.injector.inject(step)
        if fault and isinstance(step, s.LastingFault) and step.for_:
            # A short fault must not be over before it has begun.
            if (now := self._recorder.now()) - self._cursor > step.for_.low / 2:
                self._cursor = now
            self._pass(step.for_.low)
            self._stage.injector.end(fault)

    def _wait(self, step: s.Wait) -> None:
        conditions, began = self._stage.conditions, self._recorder.now()
        outcome = conditions.wait_as_step(step, self._since, self._stage.polling.hurry)
        is_met = outcome == "met"
        if isinstance(step, s.Assert) and outcome == "unread":
            said = f"`{in_words(step)}` could not be judged: a read takes longer than its timeout"
            self._recorder.record(Doubted(said, "unread", step=in_words(step)))
        elif isinstance(step, s.Assert):
            # Its timeout may be drawn, and must stay out of the signature.
            text = in_words({k: v for k, v in to_data(step)[step.KIND].items() if k != "timeout"})
            self._recorder.record(Asserted(text, is_met, began, conditions.laggard(step)))
        elif not is_met:
            self._miss(step)

    def _miss(self, step: s.Wait) -> None:
        if not step.optional:
            self._fail(step, f"`{in_words(step)}` timed out after {step.timeout}")
        self._recorder.record(WaitMissed(in_words(step)))

    def _submit(self, step: s.Submit) -> None:
        stage, random = self._stage, Random(step.draw)
        operator, names = stage.operator, stage.injector.names
        kind, kind_name = (
            stage.cluster.target.kind(step.kind),
            None if step.kind == PLAIN else step.kind,
        )
        keys: list[str] = []
        callees: list[str] = []

        def choose(state: State) -> bool:
            if step.nodes is None:
                node = callee(state, "submit", None, random, kind_name)
            else:
                nodes = select(step.nodes, state, names, random, state.awake)
                node = nodes[len(keys) % len(nodes)] if nodes else None
            callees.extend(filter(None, [node]))
            return node is not None

        runtimes = [
            (step.runtime or kind.runtime or stage.plan.workload.runtime).draw(random)
            for _ in range(step.count.low)
        ]
        for runtime in runtimes:
            if not self._recorder.wait(choose, _PATIENCE):
                self._fail(step, f"`{in_words(step)}` found no node to submit to")
            seconds = None if kind.service else runtime.low
            spec = JobSpec(seconds, step.fail, False, step.as_, kind_name, step.with_ or None)
            asked = stage.workload.enter(callees[-1], spec)
            answer = operator.send(asked)
            keys.append(asked.job or "")
            if step.as_ and answer.outcome == "refused":
                self._fail(step, f"the job '{step.as_}' was refused: {answer.error}")
        self.submitted = keys
        if step.as_:
            names.jobs[step.as_] = keys
            for child in kind.tasks:
                names.jobs[child_key(step.as_, child)] = [child_key(key, child) for key in keys]

    def _parallel(self, step: s.Parallel) -> None:
        def branch(steps: list[s.Step]) -> None:
            try:
                Stepper(self._stage, self._since, self._is_spoiled).run(steps)
            except (StepFailed, Stopped):
                raise
            except Exception as error:
                # The other branches would otherwise run on to their ends.
                self._recorder.abort(explain(error))
                raise Stopped from error

        self._recorder.clock.side_by_side(branch, step.branches)

    def _fail(self, step: s.Step, why: str) -> NoReturn:
        self._recorder.record(Doubted(why, "wait", step=in_words(step)))
        raise StepFailed(why)
