"""A driver runs a cluster from Python, with the steps, checks and clean-up of an experiment."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from chaos.cluster.base import ClusterError
from chaos.faults.registry import ACTIONS, needs_of
from chaos.faults.traps import ANY_MESSAGE
from chaos.history.events import FINAL, Doubted
from chaos.history.journal import Stopped
from chaos.history.result import Result
from chaos.history.snapshot import snapshot
from chaos.plan.planner import make_plan
from chaos.plan.timeline import unrolled
from chaos.run.job_book import JobBook, JobData
from chaos.run.run import Run
from chaos.run.steps import StepFailed, Stepper
from chaos.spec import steps as s
from chaos.spec.bind import build
from chaos.spec.dump import to_data
from chaos.spec.lint_steps import StepLinter
from chaos.spec.problems import BadInput, Problems
from chaos.spec.scenario import Scenario
from chaos.spec.units import Duration

_Nodes = str | list[str] | dict[str, str]
_LEDGER_PATIENCE = 5.0
_PAUSE = 0.05
"""Time that passes in Python between two steps is stored as a `sleep` if it is longer than this."""


class Inconclusive(Exception):
    """The run cannot go on, so it can show nothing."""


class Cluster:
    """This is a running cluster. Each method is the step of that name, and takes the step's keys.

    Write `for_`, `from_`, `with_` and `as_` for the keys that are Python's own words.
    """

    def __init__(self, driver: "Driver") -> None:
        self._driver = driver

    def partition(self, nodes: _Nodes, **keys: Any) -> list[str]:
        return self._driver.step("partition", nodes=nodes, **keys)

    def latency(self, nodes: _Nodes, **keys: Any) -> list[str]:
        return self._driver.step("latency", nodes=nodes, **keys)

    def bandwidth(self, nodes: _Nodes, **keys: Any) -> list[str]:
        return self._driver.step("bandwidth", nodes=nodes, **keys)

    def kill(self, nodes: _Nodes, **keys: Any) -> list[str]:
        return self._driver.step("kill", nodes=nodes, **keys)

    def stop(self, nodes: _Nodes, **keys: Any) -> list[str]:
        return self._driver.step("stop", nodes=nodes, **keys)

    def restart(self, nodes: _Nodes, **keys: Any) -> list[str]:
        return self._driver.step("restart", nodes=nodes, **keys)

    def pause(self, nodes: _Nodes, **keys: Any) -> list[str]:
        return self._driver.step("pause", nodes=nodes, **keys)

    def signal(self, nodes: _Nodes, name: str, **keys: Any) -> list[str]:
        return self._driver.step("signal", nodes=nodes, name=name, **keys)

    def throttle(self, nodes: _Nodes, **keys: Any) -> list[str]:
        return self._driver.step("throttle", nodes=nodes, **keys)

    def disk_full(self, nodes: _Nodes, **keys: Any) -> list[str]:
        return self._driver.step("disk-full", nodes=nodes, **keys)

    def do(self, operation: str, **keys: Any) -> list[str]:
        return self._driver.step("do", operation=operation, **keys)

    def __getattr__(self, name: str) -> Callable[..., list[str]]:
        """Offers every other fault, such as `loss`, `clock` or `disk_error`."""
        if (kind := name.replace("_", "-")) not in {model.KIND for model in ACTIONS}:
            raise AttributeError(f"a cluster has no step or method '{name}'")
        return lambda nodes, **keys: self._driver.step(kind, nodes=nodes, **keys)

    def disconnect(self, **keys: Any) -> list[str]:
        return self._driver.step("disconnect", **keys)

    def steps(self, *steps: Any) -> None:
        """Takes steps as an experiment does, so that a wait is armed before the step before it."""
        self._driver.steps(list(steps))

    def start(self, nodes: _Nodes = "all") -> None:
        self._driver.step("start", nodes=nodes)

    def resume(self, nodes: _Nodes = "all") -> None:
        self._driver.step("resume", nodes=nodes)

    def heal(self, nodes: _Nodes = "all") -> None:
        self._driver.step("heal", nodes=nodes)

    def submit(self, **keys: Any) -> list[dict[str, Any]]:
        """Returns the jobs. One that has not been listed yet has the `state` None."""
        return self._driver.submit(**keys)

    def wait(self, **keys: Any) -> list[dict[str, Any]]:
        """Returns the jobs that met the condition, as they were then."""
        return self._driver.wait(**keys)

    def assert_(self, **keys: Any) -> None:
        """Running out of time is a finding, which fails the test at its end."""
        self._driver.step("assert", **keys)

    def jobs(self, name: str) -> list[dict[str, Any]]:
        """Returns the jobs submitted `as_` this name, as last read, even after they finish."""
        return self._driver.jobs(name)

    def sleep(self, duration: str | float) -> None:
        self._driver.step("sleep", for_=duration)

    def settle(self) -> None:
        self._driver.step("settle")

    def state(self) -> dict[str, Any]:
        """Returns the `leader`, `jobs`, `workers` and `metrics` as last read: what a rule sees."""
        with self._driver.run.recorder.locked() as state:
            return snapshot(state)


class Driver:
    def __init__(
        self,
        scenario: Scenario,
        announced: list[s.Fault],
        runtime: str,
        seed: int,
        results: Path,
    ) -> None:
        """`announced` are the faults for which a cluster must be set up before it starts."""
        self._problems = Problems()
        self._linter = StepLinter(scenario.target, self._problems)
        expected: list[s.Step] = [*announced]
        if needs_of(announced, scenario.target).proxy:
            # Once there is a proxy, any later step may slow any link.
            expected.append(s.Latency(nodes="all", delay=Duration.of(1)))
        if any(isinstance(fault, s.Disconnect) for fault in announced):
            expected.append(ANY_MESSAGE)
        needs = needs_of(expected, scenario.target)
        needs.services = True  # A partition need not be announced.
        self.run = Run(
            scenario,
            make_plan(scenario, seed),
            runtime,
            results,
            needs=needs,
            steps_unknown=True,
        )
        self._stepper = Stepper(self.run.stage)
        judge, stage = self.run.recorder.judge, self.run.stage
        self._book = JobBook(judge.state, stage.injector.names)
        judge.onlooker, stage.conditions.on_jobs_met = self._book.see, self._book.note_wait
        self._steps: list[s.Step] = []
        self._seen = Counter[str]()
        self._idle_since = 0.0

    def begin(self) -> Cluster:
        with self.run.guarded():
            self.run.bring_up()
            self._stepper = Stepper(self.run.stage)
            self.run.stage.workload.resume()
        self._pause_here()
        return Cluster(self)

    def step(self, kind: str, **keys: Any) -> list[str]:
        """Returns the nodes that a fault hit."""
        return self.steps([{kind: {key.rstrip("_"): value for key, value in keys.items()}}])

    def steps(self, written: list[Any]) -> list[str]:
        steps = build(list[s.Step], written)
        self._check(steps)
        run, faults = self.run, self.run.recorder.judge.tally.faults
        is_held = s.holding(self._last_step)
        if (idle := run.recorder.now() - self._idle_since) > _PAUSE and not is_held:
            self._steps.append(s.Sleep(Duration.of(idle)))
        planned, known = unrolled(steps, run.plan.seed, self._seen), len(faults)
        self._steps += planned
        try:
            self._stepper.run(planned, goes_on=True)
        except StepFailed as error:
            raise Inconclusive(str(error)) from None
        except Stopped:
            pass
        except ClusterError as error:
            run.recorder.abort(str(error))
        self._pause_here()
        return [node for fault in list(faults.values())[known:] for node in fault.nodes]

    def submit(self, **keys: Any) -> list[JobData]:
        self.step("submit", **keys)
        with self.run.recorder.locked():
            return self._book.read(self._stepper.submitted)

    def wait(self, **keys: Any) -> list[JobData]:
        self.step("wait", **keys)
        recorder, met_at = self.run.recorder, self.run.recorder.now()
        if keys.get("state") in FINAL and self.run.scenario.target.has_ledger:
            # A short job can be over before the ledger has been read.
            self.run.stage.polling.hurry()
            with suppress(Stopped):
                recorder.wait(lambda state: state.ledger_at() >= met_at, _LEDGER_PATIENCE)
        with recorder.locked():
            return self._book.take_awaited()

    def jobs(self, name: str) -> list[JobData]:
        named = self.run.stage.injector.names.jobs
        if name not in named:
            known = f"; the names are {', '.join(named)}" if named else ""
            raise BadInput.saying(f"no job was submitted as '{name}'{known}")
        with self.run.recorder.locked():
            return self._book.read(named[name])

    def doubt(self, why: str) -> None:
        """The run goes on to its end, since the checks may explain what happened."""
        self.run.recorder.record(Doubted(why, "stopped"))

    def _pause_here(self) -> None:
        self._idle_since = self.run.recorder.now()
        if self.run.recorder.stopping.is_set():
            raise Inconclusive("the run has stopped")

    @property
    def _last_step(self) -> s.Step | None:
        return self._steps[-1] if self._steps else None

    def _check(self, steps: list[s.Step]) -> None:
        self._problems.clear()
        for step in s.walk(steps):
            self._linter.step(step)
        self._linter.order(steps, self._last_step)
        self._problems.raise_errors()
        cluster = self.run.stage.cluster
        for need in needs_of(s.walk(steps), cluster.target).each:
            if why := cluster.refusal(need):
                raise BadInput.saying(why)
            if not cluster.is_prepared_for(need):
                announced = ["disconnect"] if need.relayed else [to_data(need.step)]
                raise BadInput.saying(
                    f"this {need.step.KIND} must be prepared before the cluster starts; "
                    f"announce it with faults={announced}"
                )

    def end(self) -> Result:
        """Settles and tears down. The steps taken are stored as the run's plan."""
        run = self.run
        try:
            with run.guarded():
                run.recorder.raise_if_stopped()
                with suppress(StepFailed):
                    self._stepper.run([])
                run.settle()
                run.wind_down()
        except KeyboardInterrupt:
            run.recorder.abort("the run was interrupted")
            raise
        finally:
            with suppress(OSError):
                run.folder.describe(
                    run.scenario.changed(steps=self._steps), replace(run.plan, steps=self._steps)
                )
            result = run.finish()
        return result
