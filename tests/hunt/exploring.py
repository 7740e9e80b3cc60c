"""A hunt's search on the fake cluster, in made-up time."""

from types import SimpleNamespace

from chaos.faults.registry import needs_of
from chaos.hunt.knowledge import Knowledge
from chaos.hunt.learning import Report
from chaos.hunt.menu import Menu
from chaos.hunt.rounds import Round, play_rounds
from chaos.hunt.strategy import Strategy
from chaos.plan.timeline import Plan
from chaos.run.run import Run
from tests.fake.runs import FakeHost, never, scenario

FAULTS = [{kind: {"nodes": "any", "for": "100ms..1m"}} for kind in ("kill", "pause", "partition")]


def strategy_for(
    faults=FAULTS, shard=(1, 1), date="2026-03-01T02:00:00+00:00", single_jobs=False, **experiment
):
    chosen = scenario(soak={"duration": 600, "faults": faults}, **experiment)
    menu = Menu(chosen, lambda faults: True)
    strategy = Strategy(chosen, menu, Knowledge(date, 8), 1, shard, 3600)
    if not single_jobs:
        strategy.single_jobs.ranked = list
    return chosen, strategy


def explore(folder, rounds, *, system=None, defects=(), hunter=None):
    """Until a finding, on one cluster. `system(cluster, clock)` runs beside it."""
    chosen, strategy = hunter or strategy_for()
    host, played = FakeHost(defects, never, 1), []

    def orders():
        while len(played) < rounds:
            played.append(SimpleNamespace(order=strategy.next(float("inf"))))
            order = played[-1].order
            yield Round(order.steps, order.is_brief, bool(order.single))

    def tell(message):
        if isinstance(message, Report):
            last = played[-1]
            last.report, last.lesson = message, strategy.learn(last.order, message, spoiled=False)

    def whole():
        plan = Plan(format=1, seed=1, workload=chosen.workload, probing=True)
        needs = needs_of(chosen.experiment.every_step(), chosen.target)
        run = Run(chosen, plan, "fake", folder, needs=needs, steps_unknown=True, host=host)
        if system:
            host.clock.start(lambda: system(host.clusters[0], host.clock))
        return play_rounds(run, orders(), tell)

    result = host.clock.run(whole)
    return SimpleNamespace(
        result=result, played=played, strategy=strategy, knowledge=strategy.knowledge
    )


def window(cluster, clock, node, work, harmed_by=None):
    """200 ms that the node announces. `harmed_by` is its status that does lasting harm then."""
    cluster.log(node, f"starting the {work} of {int(clock.now())} jobs")
    clock.sleep(0.2)
    if cluster.status(node) == harmed_by:
        cluster.system.defects |= {"no-agent"}
        cluster.system.terms += 1
    elif cluster.status(node) == "up":
        cluster.log(node, f"{work} done")


def busy_system(*, checkpoint=None, recovery=None):
    """A leader checkpoints every 15 s and recovers at a takeover, amid other lines."""

    def live(cluster, clock):
        clock.sleep(1)
        system, terms = cluster.system, 1
        for tick in range(1, 10**6):
            clock.sleep(0.25)
            if cluster.status(node := system.leader) != "up":
                continue
            cluster.log(node, f"heartbeat {tick}")
            if tick % 36 == 0:
                cluster.log(node, f"load is {tick % 7}")
            if tick % 60 == 7:
                window(cluster, clock, node, "checkpoint", checkpoint)
            elif system.terms > terms:
                window(cluster, clock, node, "recovery", recovery)
            terms = system.terms if tick % 60 != 7 else terms

    return live
