import json
import os
import subprocess
import sys
from collections import Counter

import pytest

from chaos.plan.planner import make_plan
from chaos.plan.timeline import Plan, least_seconds
from chaos.spec import bundled
from chaos.spec import steps as s
from chaos.spec.bind import build
from chaos.spec.dump import to_data
from chaos.spec.load import load_scenario
from chaos.spec.units import Duration
from tests.plan.scenarios import scenario

FAULTS = [
    {"partition": {"nodes": "any", "for": "1s..3s"}, "weight": 4},
    {"kill": {"nodes": "leader", "for": "1s..3s"}},
    {"do": "restart-services"},
    {"pause": {"nodes": "any", "for": 1}, "weight": 0},
]
SOAK = {"duration": "30m", "round": "20s", "every": "1s..4s", "at_once": 3, "faults": FAULTS}
PRINT_PLAN = """
import json
from chaos.plan.jobs import planned_jobs
from chaos.plan.planner import make_plan
from chaos.spec import bundled, dump, load, units

for name in ("nightly", "restart-leak"):
    scenario = load.load_scenario(bundled.experiments()[name], {}, units.Duration.of(300))
    plan = make_plan(scenario, 7)
    print(json.dumps([dump.to_data(plan), repr(next(planned_jobs(plan.workload, 7, {})))]))
"""


def rounds(seed=1, **changes):
    return make_plan(scenario(soak=SOAK | changes), seed).rounds


def faults(steps):
    return [step for step in s.walk(steps) if isinstance(step, s.Fault)]


def test_same_seed_gives_the_same_plan_in_any_process():
    def printed(hash_seed):
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.check_output([sys.executable, "-c", PRINT_PLAN], env=env)

    assert printed("1") == printed("2")


def test_eight_hour_plan_reads_back_as_itself():
    plan = make_plan(load_scenario(bundled.experiments()["nightly"], {}, Duration.of(8 * 3600)), 1)
    assert build(Plan, json.loads(json.dumps(to_data(plan)))) == plan


@pytest.mark.parametrize("length", ["20s", "1s..10m"])
def test_rounds_last_the_duration_and_not_much_longer(length):
    planned = rounds(round=length)
    assert least_seconds(planned) >= 1800 > least_seconds(planned[:-1])


def test_longer_soak_begins_with_the_same_rounds_whatever_steps_come_first():
    short = make_plan(scenario(steps=[{"sleep": "1s..9s"}], soak=SOAK | {"duration": "2m"}), 1)
    assert rounds()[: len(short.rounds)] == short.rounds
    assert rounds(seed=2)[0] != short.rounds[0]


@pytest.mark.parametrize(
    "changes", [{}, {"every": "5m"}, {"duration": "1s"}, {"every": 0, "duration": 20}]
)
def test_every_lane_has_a_fault_and_only_its_last_stays_in_force(changes):
    for planned in rounds(**changes):
        assert 1 <= len(planned.branches) <= 3
        for lane in planned.branches:
            *earlier, _ = faults(lane)
            assert all(isinstance(fault, s.Do) or fault.for_ for fault in earlier)


def test_nothing_in_a_round_can_end_the_run_by_finding_no_occasion():
    assert all(getattr(step, "optional", True) for step in s.walk(rounds()))


def test_weights_set_the_odds():
    kinds = Counter(fault.KIND for fault in faults(rounds()))
    assert kinds.keys() == {"partition", "kill", "do"}
    assert kinds["partition"] > 1.5 * kinds["kill"]


def test_mix_overlap_and_aim_vary():
    planned = rounds()
    assert len({frozenset(fault.KIND for fault in faults([each])) for each in planned}) > 4
    assert {len(each.branches) for each in planned} == {1, 2, 3}
    waits = [step for step in s.walk(planned) if isinstance(step, s.Wait)]
    assert {wait.leader or wait.state for wait in waits} == {"changed", "completing"}


def test_partition_is_reshaped_only_where_its_shape_was_left_open():
    def shapes(**written):
        entry = {"partition": {"nodes": "leader", "for": 1} | written}
        return {(fault.from_, fault.direction) for fault in faults(rounds(faults=[entry]))}

    assert shapes() == {(far, way) for far in (None, "any") for way in (None, "out", "in")}
    assert shapes(**{"from": "scheduler", "direction": "both"}) == {("scheduler", "both")}


def test_experiments_that_differ_in_their_plans_are_not_equal():
    def soak(**written):
        entry = {"partition": {"nodes": "leader", "for": 1} | written}
        return scenario(soak=SOAK | {"faults": [entry]})

    pairs = [
        (soak(), soak(direction="both")),
        (scenario(workload={}), scenario(workload={"rate": "1/s"})),
        (scenario(workload={}), scenario(workload={"ops": {}})),
    ]
    for one, other in pairs:
        assert make_plan(one, 1) != make_plan(other, 1)
        assert one.experiment != other.experiment
