"""Whole hunts on the fake cluster, in made-up time."""

import json
from collections import deque
from pathlib import Path
from types import SimpleNamespace

from chaos.faults.registry import needs_of
from chaos.hunt.hunt import Hunt
from chaos.hunt.log import HuntLog, Settings
from chaos.hunt.menu import Menu
from chaos.hunt.preparing import scenario_for
from chaos.hunt.rounds import play_rounds
from chaos.run.interruption import Interruption
from chaos.run.run import Run
from chaos.search.clusters import WHOLE_RUN, Clusters
from tests.fake.clock import VirtualClock
from tests.fake.runs import TARGET, FakeHost, never

KILLS = [{"kill": {"nodes": "any", "for": "2s..5s"}}]


class _Mailbox:
    def __init__(self, clock):
        self._things, self._news = deque(), clock.flag()

    def put(self, thing):
        self._things.append(thing)
        self._news.set()

    def get(self):
        while not self._things:
            self._news.clear()
            self._news.wait()
        return self._things.popleft()


class FakeChild:
    """Does in a thread of the made-up clock what a worker's process does."""

    def __init__(self, program, world):
        self._program, self._world, self._run = program, world, None
        self._orders, self._answers = _Mailbox(world.clock), _Mailbox(world.clock)
        self._is_stopped = False
        world.clock.start(self._work)

    def send(self, thing):
        self._orders.put(thing)

    def answers(self):
        return iter(self._answers.get, None)

    def stop(self):
        if not self._is_stopped:
            self._is_stopped = True
            self._orders.put(None)
            if self._run:
                self._run.recorder.abort("the run was interrupted")

    def wait(self):
        return 0

    def _work(self):
        world, trial = self._world, self._orders.get()
        scenario, plays_rounds = trial.scenario, self._program != WHOLE_RUN
        speed = trial.plan.speed
        defects = [*world.defects(len(world.runs)), *(world.at_speed if speed > 1 else ())]
        host = FakeHost(defects, never, trial.plan.seed)
        host.clock, host.load = world.clock, 20 * (speed > world.bears)
        needs = needs_of(scenario.experiment.every_step(), scenario.target)
        self._run = run = Run(
            scenario, trial.plan, "fake", trial.results, needs=needs, steps_unknown=True, host=host
        )
        run.recorder.stop_at = lambda finding: finding.signature in trial.seeking
        world.runs.append(record := SimpleNamespace(is_fresh=not plays_rounds, speed=speed))
        record.began = world.clock.now()
        run.recorder.stopping.wait(world.start_seconds)
        if world.system:
            world.clock.start(lambda: world.system(host.clusters[0], world.clock))
        if plays_rounds:
            result = play_rounds(run, iter(self._orders.get, None), self._answers.put)
        else:
            result = run.execute()
        record.was_stopped, record.ended = self._is_stopped, world.clock.now()
        self._answers.put(result)


class _Transcript:
    def __init__(self):
        self.lines = []

    def say(self, at, text, style=""):
        self.lines.append((at, text))

    def show(self, record, doing):
        pass

    def finished(self, result):
        pass


def hunt(
    folder, defects=(), *, minutes=5, jobs=2, start_seconds=0, faults=KILLS, system=None, **more
):
    """`defects` may be a function of the number of a cluster. `system` runs beside each.

    The defects `at_speed` are only in fast clusters. One faster than `bears` overloads the machine.
    """
    target, speed = TARGET | more.pop("target", {}), more.pop("speed", 1)
    at_speed, bears = more.pop("at_speed", ()), more.pop("bears", 100)
    nodes = {
        name: node | {"local": {"command": ["true"]}} for name, node in target["nodes"].items()
    }
    (folder / "target.yaml").write_text(json.dumps(target | {"nodes": nodes}))
    soak = {"duration": "1h", "faults": faults}
    experiment = {"version": 1, "target": "target.yaml", "soak": soak} | more
    (folder / "hunt.yaml").write_text(json.dumps(experiment))
    scenario, clock = scenario_for(str(folder / "hunt.yaml"), {}), VirtualClock()
    world = SimpleNamespace(clock=clock, runs=[], start_seconds=start_seconds, system=system)
    world.at_speed, world.bears = at_speed, bears
    world.defects = defects if callable(defects) else lambda number: defects
    places = folder / "results", folder / "found", folder / "memory.jsonl"
    transcript = _Transcript()
    settings = Settings("fake", 1, minutes * 60, jobs, (1, 1), *places, speed=speed)
    log = HuntLog(scenario, settings, transcript, clock)
    pool = Clusters(clock, lambda program: FakeChild(program, world))
    clock.run(Hunt(scenario, log, Interruption(), pool, Menu(scenario, lambda _: True)).run)
    files = [Path(cause.file) for cause in log.record.live_causes]
    assert sorted(files) == sorted(folder.glob("found/*.yaml"))
    return SimpleNamespace(
        record=log.record, runs=world.runs, said=transcript.lines, files=files, folder=log.folder
    )
