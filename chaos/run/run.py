"""A run goes from an empty folder to a verdict."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from chaos import __version__
from chaos.checks.judging.judge import Judge
from chaos.checks.judging.settling import is_spoiled
from chaos.cluster.base import Runtime, SpeedRefused
from chaos.cluster.needs import Needs
from chaos.faults.registry import needs_of
from chaos.history import events as e
from chaos.history.journal import Stopped
from chaos.history.result import Result
from chaos.observe.adapter import load_adapters
from chaos.observe.secrets import Secrets
from chaos.plan.jobs import lasting, planned_jobs
from chaos.plan.timeline import Plan
from chaos.run.errors import explain
from chaos.run.host import Host
from chaos.run.readiness import NotReady, get_ready
from chaos.run.recorder import Recorder
from chaos.run.settle import leave_off, linger, recovers, settle_fully
from chaos.run.stage import Sequences, Stage
from chaos.run.steps import StepFailed, Stepper
from chaos.spec.checks import plugins
from chaos.spec.scenario import Scenario
from chaos.spec.steps import Step, Wait
from chaos.store.folder import RunFolder

Condition = Literal["recovered", "settled", "spoiled", "unsettled"]
"""A round ends with the workload still on, at rest, at rest but broken, or with a failed settle."""
SPENT: tuple[Condition, ...] = ("spoiled", "unsettled")


def _is_never_known(signature: str) -> bool:
    return False


class Run:
    def __init__(
        self,
        scenario: Scenario,
        plan: Plan,
        runtime: str,
        results: Path,
        *,
        keep: bool = False,
        needs: Needs | None = None,
        steps_unknown: bool = False,
        host: Host | None = None,
    ) -> None:
        """Raises BadInput before anything is started or stored.

        With `steps_unknown` a program takes steps that the plan lacks, and says what it `needs`.
        """
        self._host = host = host or Host()
        self.scenario, self.plan, self.runtime, self._keep = scenario, plan, runtime, keep
        clock = host.clock.at_speed(plan.speed)
        self._needs = replace(needs or needs_of(plan.every_step(), scenario.target), clock=clock)
        load_adapters(scenario)
        cluster = host.cluster(runtime, scenario, self._needs)
        self.secrets = Secrets(scenario, cluster.secrets)
        self.folder = RunFolder(results, scenario, plan)
        self.recorder = Recorder(
            Judge(scenario), self.folder, self.secrets, clock, partial(host.overload, plan.speed)
        )
        self.recorder.logs.feed.remembers = steps_unknown or any(
            isinstance(step, Wait) and step.log
            for step in [*plan.every_step(), scenario.target.ready]
        )
        self._sequences = Sequences(
            planned_jobs(plan.workload, plan.seed, lasting(scenario), scenario.target),
            itertools.count(1),
            itertools.count(1),
        )
        self.stage = self._new_stage(cluster)
        self.kept = ""
        self.condition: Condition = "settled"
        self._begin(cluster)

    def execute(self) -> Result:
        with self.guarded():
            self.bring_up()
            try:
                Stepper(self.stage).run(self.plan.steps)
            except StepFailed:
                self.settle()
            else:
                if self.plan.steps or not self.plan.rounds:
                    self.settle()
                # A hunt plays on in a cluster only while it knows all that is broken there.
                deque(self.play(self._rounds_in_time(), lambda _: self.plan.probing), maxlen=0)
            self.wind_down()
        return self.finish()

    def start_cluster(self) -> None:
        self.stage.up(self._host.lease())

    def bring_up(self) -> None:
        self.start_cluster()
        get_ready(self.stage)
        self._host.forget_load()

    def settle(self, is_known: Callable[[str], bool] = _is_never_known) -> None:
        if not settle_fully(self.stage):
            self.condition = "unsettled"
        else:
            self.condition = "spoiled" if self._is_spoiled(is_known) else "settled"

    def play(
        self, rounds: Iterable[Step], is_known: Callable[[str], bool] = _is_never_known
    ) -> Iterator[Condition]:
        """Yields after each round. A known signature spoils a cluster only if others can suffer."""
        judge = self.recorder.judge
        for number, steps in enumerate(rounds, 1):
            if self.condition in SPENT:
                self._rebuild()
            self.stage.injector.survey_links()
            is_unloaded = number in self.plan.unloaded
            self.recorder.record(e.RoundBegan(number, self.plan.probing, is_unloaded))
            # The recovery of a cluster with a finding that lasts cannot be told by its symptoms.
            sightings, is_brief = judge.sightings, number in self.plan.brief
            is_brief = is_brief and not self._is_spoiled(_is_never_known)
            self.stage.workload.stays_off = is_unloaded
            # A round that settles on its way has no use for a cluster that stays broken.
            stepper = Stepper(self.stage, is_spoiled=lambda: self._is_spoiled(is_known))
            with suppress(StepFailed):
                stepper.run([steps])
            if is_brief and recovers(self.stage, sightings) and not self._is_spoiled(is_known):
                self.condition = "recovered"
            else:
                self.settle(is_known)
            yield self.condition

    def wind_down(self) -> None:
        """Watches on after the last round, since some damage shows only a while after the fault."""
        if self.condition == "recovered":
            self.settle()
        if self.condition != "unsettled" and not linger(self.stage, self.scenario.linger):
            self.condition = "unsettled"
        self.leave_cluster()

    def leave_cluster(self) -> None:
        self.stage.watchdog.check()
        self.recorder.catch_up()
        if self.condition != "unsettled":
            leave_off(self.stage)
        self.stage.stop_watching()
        self.stage.injector.doubt_unused_links()

    def _rounds_in_time(self) -> Iterator[Step]:
        end = self.recorder.now() + (self.plan.duration or float("inf")) * self.plan.speed
        yield from self.plan.rounds[:1]
        yield from itertools.takewhile(lambda _: self.recorder.now() < end, self.plan.rounds[1:])

    def _is_spoiled(self, is_known: Callable[[str], bool]) -> bool:
        with self.recorder.locked():
            return is_spoiled(self.recorder.judge, is_known)

    def _rebuild(self) -> None:
        """A cluster that stays broken would only show the same finding again, and hide others."""
        self.leave_cluster()
        self.stage.down()
        self.recorder.catch_up()
        self.recorder.record(e.Rebuilt())
        self.stage = self._new_stage(self._host.cluster(self.runtime, self.scenario, self._needs))
        self.bring_up()

    def finish(self) -> Result:
        """Tears the cluster down and stores the verdict, however far the run got."""
        with self.guarded():
            self.stage.stop_watching()
            self.stage.injector.prove_the_rest()
        self.recorder.flush()
        try:
            self.kept = self.stage.down(self.folder.path if self._keep else None)
        except Exception as error:
            said = f"the cluster could not be removed: {explain(error)}"
            self.recorder.record(e.Doubted(said, "internal"))
        self.recorder.close()
        return self._store_result()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Whatever goes wrong in the harness becomes a doubt."""
        try:
            yield
        except Stopped:
            pass
        except SpeedRefused as error:
            self.recorder.abort(str(error), "speed")
        except NotReady as error:
            self.recorder.abort(f"the cluster did not become ready: {error}", "unready")
        except Exception as error:
            self.recorder.abort(explain(error))

    def _new_stage(self, cluster: Runtime) -> Stage:
        return Stage(cluster, self.recorder, self.plan, self.secrets, self._sequences)

    def _begin(self, cluster: Runtime) -> None:
        date = self.folder.date.isoformat(timespec="seconds")
        versions = {"schedchaos": __version__} | cluster.versions
        in_use = [name for name in plugins() if self.scenario.checks.settings(name)]
        self.recorder.record(
            e.Began(e.FORMAT, date, self.plan.seed, self.runtime, versions, in_use, self.plan.speed)
        )
        self.recorder.flush()
        # If we are killed, this is the result that stays: inconclusive.
        self._store_result(seconds=0)

    def _store_result(self, seconds: float | None = None) -> Result:
        with self.recorder.locked():
            result = self.recorder.judge.result()
        result.path = str(self.folder.path)
        result.seconds = result.seconds if seconds is None else seconds
        with suppress(OSError):  # The history has the doubt, or is itself cut short.
            self.folder.write_result(result)
        return result
