"""An experiment, a seed and a speed give a plan, and nothing else goes into it."""

from chaos.plan.soak import plan_rounds
from chaos.plan.timeline import Plan, stream, unrolled
from chaos.spec.scenario import Scenario
from chaos.spec.units import Seconds

FORMAT = 1


def make_plan(scenario: Scenario, seed: int, speed: int = 1) -> Plan:
    experiment = scenario.experiment
    plan = Plan(
        format=FORMAT, seed=seed, workload=scenario.workload, steps=unrolled(experiment.steps, seed)
    )
    plan.speed = speed
    if soak := experiment.soak:
        plan.duration = Seconds(soak.duration.draw(stream(seed, "duration")).low)
        plan.rounds = plan_rounds(soak, scenario.target, seed, plan.duration * speed)
    return plan
