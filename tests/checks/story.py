"""Histories told as stories.

The cluster has a `controller` that leads, a `backup` that stands by and a `scheduler`. It is
polled once a second, just after that second's happenings. Every grace is 5 seconds.
"""

from pathlib import Path

from chaos.checks.judging.judge import Judge
from chaos.checks.judging.settling import unsettled
from chaos.history import events as e
from chaos.spec.bind import build
from chaos.spec.checks import SETTINGS
from chaos.spec.experiment import Experiment
from chaos.spec.scenario import Scenario
from chaos.spec.settings import Graced
from chaos.spec.target import Target
from tests.checks.world import World

_CALL = {"exec": ["true"]}
OBSERVE = {
    "leader": _CALL | {"nodes": "controllers"},
    "jobs": _CALL | {"fields": {"retries": "retries"}},
    "workers": _CALL | {"nodes": "leader", "fields": {"jobs": "jobs"}},
    "tasks": _CALL,
    "metrics": _CALL,
}
_TARGET = {
    "version": 1,
    "name": "toy",
    "nodes": {
        "controller": {"groups": ["controllers"]},
        "backup": {"groups": ["controllers"]},
        "scheduler": {},
    },
    "tolerates": {"down": {"controllers": 1}},
    "observe": OBSERVE,
    "operations": dict.fromkeys(["submit", "cancel", "hold", "release"], _CALL),
    "checks": {name: {"grace": 5} for name, kind in SETTINGS.items() if issubclass(kind, Graced)}
    | {"state-regression": {"grace": 0}, "over-commit": {"grace": 5}},
}

# Changes to the target.
LEDGER = {"ledger": True}
FORGETS = {"observe": OBSERVE | {"jobs": _CALL | {"forgets": True}}}
OWNERS = {"observe": {"owners": "controllers", "jobs": _CALL}}

# For stories of other checks in which a job restarts or fails with no fault to explain it.
RESTARTS_ALLOWED = {"continuity": False}


def scenario(target=None, **experiment):
    return Scenario(
        build(Experiment, {"version": 1, "name": "story", "target": "toy"} | experiment),
        build(Target, _TARGET | (target or {})),
        Path("target.yaml"),
    )


def _is_loose(doubt):
    return doubt.kind in ("open", "unaccounted")


class Story:
    def __init__(self, world):
        self.judge, self.history = world.judge, world.history
        self.result = world.judge.result()
        self.findings = self.result.findings
        self.signatures = [finding.signature for finding in self.findings]
        self.loose_ends = [each.message for each in self.result.doubt_details if _is_loose(each)]
        self.doubts = [each.message for each in self.result.doubt_details if not _is_loose(each)]
        """Most stories stop in mid-air, so what they leave open is listed apart."""

    def subjects(self, check):
        found = [each for each in self.findings if each.check == check]
        return [subject for each in found for subject in each.evidence["subjects"]]

    def status(self, check):
        return self.result.checks[check].status

    @property
    def is_quiet(self):
        return not (self.findings or self.doubts)

    @property
    def awaited(self):
        """What the settle under way still waits for."""
        return list(unsettled(self.judge, self.judge.state.settling_since))


def story(*moments, target=None, ends=True, **experiment):
    world, polled = World(scenario(target, **experiment)), -1
    for second, happenings, views in sorted(
        (each for moment in moments for each in moment), key=lambda each: each[0]
    ):
        polled = _poll_before(second, world, polled)
        world.now = max(world.now, second)
        for happening in happenings:
            world.record(happening) if isinstance(happening, e.Event) else happening(world)
        for name, changes in views.items():
            for node in ("controller", "scheduler") if name == "both" else (name,):
                view = world.views.get(node, {}) | changes
                world.views[node] = {job: row for job, row in view.items() if row is not None}
    _poll_before(polled + 2, world, polled)
    if ends:
        world.record(e.Ended())
    return Story(world)


def _poll_before(second, world, polled):
    for due in range(polled + 1, second):
        world.now = max(world.now, due)
        world.poll()
    return max(polled, second - 1)


def at(second, *happenings, **views):
    """`views` changes what nodes list; `both` is the controller and the scheduler. None unlists."""
    return [(second, happenings, views)]


def polls(until):
    return at(until)


def quiet_point(second, *happenings, dumps=3):
    return at(second, *happenings, e.QuietBegan()) + at(second + dumps, e.QuietEnded())


def row(state, **fields):
    return {"state": state} | fields


# What the harness does


def submit(job, outcome="accepted", *, runtime=1000, node="controller", id=None, **asked):
    def happen(world):
        number = next(world.ids)
        token = world.tokens[job] = f"{e.TOKEN_PREFIX}{number}"
        world.record(e.Asked(number, "submit", node, token, runtime, **asked))
        accepted = outcome == "accepted"
        given, error = (id or job, "") if accepted else (None, "queue is closed")
        world.record(e.Answered(number, outcome, given, error))

    return happen


def ask(operation, job, outcome="accepted"):
    def happen(world):
        number = next(world.ids)
        world.record(e.Asked(number, operation, "controller", world.tokens[job]))
        world.record(e.Answered(number, outcome))

    return happen


def fault(
    kind, effect, node, *, others=(), effective=True, why="", job_states=(), idle=False, offset=0
):
    def happen(world):
        number = next(world.ids)
        roles = {node: world.judge.state.role(node)}
        began = e.FaultBegan(number, kind, effect, [node], [*others], None, roles, [*job_states])
        began.offset = offset
        world.record(world.faults.setdefault(number, began))
        if effect == "down":
            exits(node, 137)(world)
        world.record(e.FaultProven(number, effective and not idle, why, idle))

    return happen


def partition(node, **details):
    return fault("partition", "cut", node, **details)


def kill(node, **details):
    return fault("kill", "down", node, **details)


def pause(node):
    return fault("pause", "paused", node)


def heal(*, undone=True, why=""):
    """Undoes every fault."""

    def happen(world):
        for began in world.faults.values():
            if began.effect == "down" and undone:
                world.record(e.NodeUp(began.nodes[0]))
            world.record(e.FaultEnded(began.id, began.nodes, undone, why))
        world.faults = {}

    return happen


def rebuild():
    def happen(world):
        world.record(e.Rebuilt())
        world.boot()

    return happen


# What the cluster does


def leads(*nodes):
    return lambda world: setattr(world, "leaders", set(nodes))


def stands_by(node):
    return lambda world: world.views.pop(node)


def exits(node, status):
    def happen(world):
        world.leaders -= {node}
        world.record(e.NodeDown(node, status))

    return happen


def reads(node, outcome, topic=None):
    """From now on reads of the node, or of the "ledger", are failed, unreadable or ok."""
    return lambda world: world.broken.update({(node, topic): outcome != "ok" and outcome})


def worker(name, state="up", **fields):
    return lambda world: world.workers.update({name: e.Worker(name, state, **fields)})


def tasks(node, **groups):
    return lambda world: world.readings.update({("tasks", node): groups})


def metrics(node, **values):
    return lambda world: world.readings.update({("metrics", node): values})


def usage(node, **values):
    return lambda world: world.readings.update({("usage", node): values})


def run_starts(job, mark="first", *, beats=True):
    def happen(world):
        world.write_ledger("start", job, mark, "scheduler")
        world.beating |= {(job, mark, "scheduler")} if beats else set()

    return happen


def run_falls_silent(job, mark="first"):
    return lambda world: world.beating.discard((job, mark, "scheduler"))


def run_wakes(job, mark="first"):
    return lambda world: world.beating.add((job, mark, "scheduler"))


def run_ends(job, mark="first"):
    def happen(world):
        run_falls_silent(job, mark)(world)
        world.write_ledger("end", job, mark, "scheduler")

    return happen


def judge_history(scenario, history):
    judge = Judge(scenario)
    for event in history:
        judge.feed(event)
    return judge.result()
