"""One run, from an empty folder to a verdict."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chaos import __version__
from chaos.checks.judging.judge import Judge
from chaos.cluster.base import Runtime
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
        self._needs = needs or needs_of(plan.every_step(), scenario.target)
        load_adapters(scenario)
        cluster = host.cluster(runtime, scenario, self._needs)
        self.secrets = Secrets(scenario, cluster.secrets)
        self.folder = RunFolder(results, scenario, plan)
        self.recorder = Recorder(
            Judge(scenario), self.folder, self.secrets, host.clock, host.overload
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
        self.is_settled = True
        """False after a round that ended with no settle."""
        self._begin(cluster)

    def execute(self) -> Result:
        with self.guarded():
            self.bring_up()
            try:
                Stepper(self.stage).run(self.plan.steps)
            except StepFailed:
                clean = settle_fully(self.stage)
            else:
                only_a_soak = self.plan.rounds and not self.plan.steps
                clean = self._soak(clean=bool(only_a_soak) or settle_fully(self.stage))
            self.wind_down(clean=clean)
        return self.finish()

    def start_cluster(self) -> None:
        self.stage.up(self._host.lease())

    def bring_up(self) -> None:
        self.start_cluster()
        get_ready(self.stage)

    def wind_down(self, *, clean: bool) -> None:
        """After the last settle: some damage shows only a while after the fault."""
        clean = clean and self._settle_if_due() and linger(self.stage, self.scenario.linger)
        self.leave_cluster(clean=clean)

    def _settle_if_due(self) -> bool:
        is_due, self.is_settled = not self.is_settled, True
        return not is_due or settle_fully(self.stage)

    def leave_cluster(self, *, clean: bool) -> None:
        clean = clean and self._settle_if_due()
        self.stage.watchdog.check()
        self.recorder.catch_up()
        if clean:
            leave_off(self.stage)
        self.stage.stop_watching()
        self.stage.injector.doubt_unused_links()

    def _soak(self, *, clean: bool) -> bool:
        """Whether the cluster is clean at the end."""
        recorder = self.recorder
        end = recorder.now() + (self.plan.duration or float("inf"))
        for number, steps in enumerate(self.plan.rounds, 1):
            if number > 1 and recorder.now() >= end:
                break
            if not clean or self.is_spoiled():
                self._rebuild(clean=clean)
            clean = self.play_round(number, steps)
        return clean

    def play_round(self, number: int, steps: Step) -> bool:
        """Whether the cluster came clean after it, apart from what has been reported."""
        self.stage.injector.survey_links()
        self.recorder.record(e.RoundBegan(number, self.plan.probing))
        sightings = self.recorder.judge.sightings
        with suppress(StepFailed):
            Stepper(self.stage).run([steps])
        self.is_settled = not (number in self.plan.brief and recovers(self.stage, sightings))
        return not self.is_settled or settle_fully(self.stage)

    def is_spoiled(self) -> bool:
        with self.recorder.locked():
            return any(self.recorder.judge.persisting())

    def _rebuild(self, *, clean: bool) -> None:
        """A cluster that stays broken would only show the same finding again, and hide others."""
        self.leave_cluster(clean=clean)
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
            e.Began(e.FORMAT, date, self.plan.seed, self.runtime, versions, in_use)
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
