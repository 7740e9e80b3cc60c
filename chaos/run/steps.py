"""This module carries out planned steps on time."""

from collections.abc import Callable
from itertools import zip_longest
from random import Random
from typing import NoReturn

from chaos.clock import Task
from chaos.faults.select import callee, select
from chaos.faults.traps import Trap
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
    """A stepper takes one line of steps.

    It knows when each is due, so small delays never add up.
    """

    def __init__(
        self, stage: Stage, since: float | None = None, is_spoiled: Callable[[], bool] = bool
    ) -> None:
        """The steps end at a settle after which the cluster `is_spoiled`."""
        self._stage, self._recorder, self._is_spoiled = stage, stage.recorder, is_spoiled
        self._cursor = self._recorder.now()
        self._since = self._cursor if since is None else since
        """The step before began at this time."""
        self.submitted: list[str] = []
        """These are the jobs of the last `submit`."""
        self._traps = stage.injector.traps
        self._armed: Trap | None = None
        self._held: Trap | None = None
        self._call: Task[None] | None = None
        """This step cannot end while its own message is held."""

    def run(self, steps: list[s.Step], *, goes_on: bool = False) -> None:
        """With `goes_on`, what the last step holds is kept for the first of the next call."""
        try:
            for step, following in zip_longest(steps, steps[1:]):
                self._take(step, s.holding(following))
        except BaseException:
            self._let_go()
            raise
        if not (goes_on and self._held):
            self._let_go()
            self._finish_the_call()

    def _take(self, step: s.Step, next_hold: s.Wait | None) -> None:
        self._recorder.raise_if_stopped()
        if not isinstance(step, s.Fault | s.Sleep):
            self._end_the_hold()
        if wait := s.holding(step):
            self._held = self._armed or self._traps.arm(wait)
        self._armed = self._traps.arm(next_hold) if next_hold else None
        if not self._held:
            self._finish_the_call()
        began = self._recorder.now()
        if self._armed and not self._held and isinstance(step, s.Submit | s.Do | s.Exec):
            self._begin_a_call(step, self._armed)
        else:
            if not isinstance(step, s.Settle):
                self._stage.workload.resume()
            # A fault announces itself, and must not wait for this.
            if not isinstance(step, s.Fault | s.Parallel):
                self._recorder.record(StepBegan(in_words(step)))
            self._carry_out(step)
        if not wait:
            self._end_the_hold()
        self._since = began

    def _begin_a_call(self, step: s.Step, trap: Trap) -> None:
        """Returns once the step is over, or the trap has caught something."""
        beside = Stepper(self._stage, self._since)

        def call() -> None:
            try:
                beside.run([step])
                self.submitted = beside.submitted
            finally:
                trap.caught.set()

        self._call = Task(self._recorder.clock, call)
        trap.caught.wait()
        if not trap.hold:
            self._finish_the_call()
        self._cursor = self._recorder.now()

    def _finish_the_call(self) -> None:
        call, self._call = self._call, None
        if call:
            call.result()

    def _end_the_hold(self) -> None:
        trap, self._held = self._held, None
        if trap:
            self._traps.end(trap)

    def _let_go(self) -> None:
        self._end_the_hold()
        self._held, self._armed = self._armed, None
        self._end_the_hold()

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
            case s.Wait() if self._held:
                self._await_a_hold(step, self._held)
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
        trap, self._held = self._held, None
        fault = self._stage.injector.inject(step, trap)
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

    def _await_a_hold(self, step: s.Wait, trap: Trap) -> None:
        if not self._traps.take(trap, step.timeout.low):
            self._held = None
            self._miss(step, self._traps.why_empty(trap))

    def _miss(self, step: s.Wait, why: str = "") -> None:
        if not step.optional:
            said = f"`{in_words(step)}` timed out after {step.timeout}"
            self._fail(step, f"{said}; {why}" if why else said)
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
            keys.append(asked.job or "")
            if step.as_:
                names.jobs[step.as_] = list(keys)
                for child in kind.tasks:
                    names.jobs[child_key(step.as_, child)] = [child_key(x, child) for x in keys]
            answer = operator.send(asked)
            if step.as_ and answer.outcome == "refused":
                self._fail(step, f"the job '{step.as_}' was refused: {answer.error}")
        self.submitted = keys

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
