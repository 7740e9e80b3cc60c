"""Whole runs on the fake cluster, in made-up time."""

import tempfile
from pathlib import Path
from random import Random
from types import SimpleNamespace

from chaos.plan.planner import make_plan
from chaos.run.host import Host
from chaos.run.run import Run
from chaos.spec.bind import build
from chaos.spec.checks import SETTINGS
from chaos.spec.experiment import Experiment
from chaos.spec.scenario import Scenario
from chaos.spec.settings import Graced
from chaos.spec.target import Target
from tests.fake.clock import VirtualClock
from tests.fake.cluster import FakeCluster
from tests.fake.hazards import random_hazards


def _call(*words, **keys):
    return {"exec": list(words), "timeout": 1} | keys


_FIELDS = {"name": "name", "node": "node", "attempt": "attempt"}
_ROSTER = {"jobs": "jobs", "capacity": "capacity"}
_GRACES = {name: {"grace": 4} for name, kind in SETTINGS.items() if issubclass(kind, Graced)}
TARGET = {
    "version": 1,
    "name": "fake",
    "params": {"drain": 1},
    "nodes": {
        name: {"groups": ["controllers" if name[0] == "c" else "workers"]}
        for name in ("c1", "c2", "w1", "w2")
    },
    "tolerates": {"down": {"controllers": 1}},
    "delivery": "at-least-once",
    "ledger": True,
    "workload": {"rate": "1/s", "runtime": "1s..2s"},
    "observe": {
        "leader": _call("leader", nodes="controllers", when="leads"),
        "jobs": _call("jobs", standby="standby", fields=_FIELDS),
        "workers": _call("workers", nodes="leader", standby="standby", fields=_ROSTER),
        "tasks": _call("tasks", format="json"),
    },
    "operations": {
        "submit": _call("submit", "${job.name}", "${job.runtime}", "${job.exit}", id="id"),
        **{name: _call(name, "${job.id}") for name in ("cancel", "hold", "release")},
    },
    "checks": _GRACES
    | {
        "progress": {"grace": 8},
        "throughput": {"grace": 8},
        "unresponsive": {"grace": 20},
        "vanished-task": {"grace": 4, "need": {"leader": ["agent"]}},
    },
}
_CHILDREN = _call("workflow", "${job.children}", "${job.runtime}", "${job.exit}")
_PERIODIC = {
    "every": 3,
    "submit": _call("periodic", "${job.name}", "${job.runtime}", "${job.every}", "${job.overlap}"),
    "cancel": _call("end", "${job.name}"),
}
_DIAMOND = {"a": {}, "b": {"after": ["a"]}, "c": {"after": ["a"]}, "d": {"after": ["b", "c"]}}
KINDS = {
    "observe": TARGET["observe"]
    | {"jobs": _call("jobs", standby="standby", fields=_FIELDS | {"tick": "tick"})},
    "kinds": {
        "array": {"children": 3, "submit": _CHILDREN},
        "diamond": {"children": _DIAMOND, "submit": _CHILDREN, "cancel": _PERIODIC["cancel"]},
        "service": {"service": True, "for": "3s..12s"},
        "periodic": _PERIODIC | {"with": {"overlap": "true"}},
        "exclusive": _PERIODIC | {"with": {"overlap": "false"}, "overlap": False},
    },
}
"""Changes to the target."""


def never(node, topic, now):
    return False


def now_and_then(share, seed):
    random = Random(seed)
    return lambda node, topic, now: random.random() < share


def slow_and_failing(share, seed):
    """That share of the reads fails, and four times as many bring an answer that is old."""
    random = Random(seed)

    def fails(node, topic, now):
        draw = random.random()
        return draw < share or (draw < 5 * share and random.uniform(0.1, 1.1))

    return fails


SOAK = {
    "duration": 20,
    "round": 10,
    "every": "1s..3s",
    "at_once": 2,
    "faults": [
        *({kind: {"nodes": "any", "for": "500ms..5s"}} for kind in ("kill", "pause", "partition")),
        {"kill": {"nodes": "leader", "for": "1s..5s"}},
        {"restart": "any"},
    ],
}
WORKLOAD = {"rate": "2/s", "ops": {"cancel": "15%", "hold": "15%", "fail": "15%"}}


def soak_of_the_correct_cluster(seed, *, hazards=False):
    fails = slow_and_failing((0, 0.02, 0.05)[seed % 3], seed)
    with tempfile.TemporaryDirectory() as folder:
        how = {"fails": fails, "meanwhile": random_hazards(seed) if hazards else None}
        return run(Path(folder), soak=SOAK, workload=WORKLOAD, seed=seed, **how)


class FakeHost(Host):
    def __init__(self, defects, fails, seed):
        self.clock, self.clusters = VirtualClock(), []
        self._settings = defects, fails, seed
        self.load, self._samples = 0, 0

    def cluster(self, runtime, scenario, needs):
        self.clusters.append(FakeCluster(scenario, needs, *self._settings))
        return self.clusters[-1]

    def lease(self):
        return SimpleNamespace(release=lambda: None)

    def overload(self, speed):
        self._samples += 1
        return self.load if self._samples % 10 == 0 else 0


def scenario(target=None, **experiment):
    return Scenario(
        build(Experiment, {"version": 1, "name": "fake", "target": "fake"} | experiment),
        build(Target, TARGET | (target or {})),
        Path("target.yaml"),
    )


def run(folder, steps=(), *, defects=(), fails=never, seed=1, meanwhile=None, **experiment):
    """`meanwhile` gets the host, in a thread of its own."""
    speed = experiment.pop("speed", 1)
    chosen, host = scenario(steps=list(steps), **experiment), FakeHost(defects, fails, seed)

    def whole():
        if meanwhile:
            host.clock.start(lambda: meanwhile(host))
        return Run(chosen, make_plan(chosen, seed, speed), "fake", folder, host=host).execute()

    return host.clock.run(whole)
