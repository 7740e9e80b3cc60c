"""The rounds in which a fault meets one job, on the fake cluster."""

from collections import Counter

import pytest
import yaml

from chaos.history.events import Asked
from chaos.history.result import FaultResult
from chaos.hunt.knowledge import Knowledge
from chaos.hunt.learning import Learner, Report
from chaos.hunt.likeness import includes
from chaos.hunt.menu import Menu
from chaos.hunt.single_job import SingleJobs
from chaos.hunt.watcher import Notes
from chaos.spec import steps as s
from chaos.spec.bind import build
from chaos.spec.dump import to_data
from chaos.spec.lint_steps import StepLinter
from chaos.spec.problems import Problems
from tests.fake.runs import KINDS, scenario
from tests.hunt.exploring import FAULTS, explore, strategy_for
from tests.hunt.fake_hunts import hunt
from tests.run.test_whole_runs import events

ONE_CONTROLLER = {
    "nodes": {name: {"groups": [group]} for name, group in (("c1", "c"), ("w1", "w"), ("w2", "w"))},
    "tolerates": {},
    "observe": {
        "leader": "c1",
        "jobs": {"exec": ["jobs"], "nodes": "c1", "fields": {"name": "name", "node": "node"}},
    },
    "checks": {name: {"grace": 4} for name in ("stuck-running", "progress", "operations")},
}


def every_round(chosen, kinds=("plain",)):
    knowledge = Knowledge("", 8)
    knowledge.workers, knowledge.kinds_run = {"workers"}, set(kinds)
    singles = SingleJobs(chosen, Menu(chosen, lambda faults: True), knowledge, (1, 1))
    while ranked := singles.ranked():
        singles.begin(ranked[0])
        singles.learn(ranked[0], [])
        yield ranked[0], singles.steps(ranked[0])


def test_every_round_is_a_valid_experiment_and_each_stage_and_kind_has_one():
    chosen, problems = scenario(KINDS), Problems()
    rounds = dict(every_round(chosen, ("plain", "diamond", "service")))
    for steps in rounds.values():
        linter = StepLinter(chosen.target, problems)
        for step in s.walk(build(list[s.Step], to_data(steps))):
            linter.step(step)
    problems.raise_errors()
    assert len({each.stage for each in rounds}) == 5
    # An array has not been seen to run, and a service would never end.
    assert {each.kind for each in rounds} == {"plain", "diamond"}


def test_soak_that_is_written_limits_the_faults_to_its_own_and_to_one_node_each():
    chosen = scenario(soak={"duration": 60, "faults": [{"pause": {"nodes": "any", "for": "2s"}}]})
    faults = [
        x for _, steps in every_round(chosen) for x in s.walk(steps) if isinstance(x, s.Fault)
    ]
    assert {fault.KIND for fault in faults} == {"pause"}
    assert not any(fault.nodes == "workers" for fault in faults)


def test_correct_cluster_passes_them_and_gets_no_job_but_theirs(tmp_path):
    hunter = strategy_for(FAULTS, target=ONE_CONTROLLER, single_jobs=True)
    found = explore(tmp_path, 8, hunter=hunter)
    assert (found.result.verdict, found.result.doubts) == ("pass", [])
    assert {each.order.kind for each in found.played} == {"single-job"}
    assert all(fault.effective for fault in found.result.faults)
    asked = [x for x in events(found.result, Asked) if x.operation == "submit" and not x.probe]
    steps = s.walk(each.order.steps for each in found.played)
    assert len(asked) == sum(step.count.low for step in steps if isinstance(step, s.Submit))


def test_round_that_one_broken_use_cut_short_is_played_again_without_it():
    knowledge, chosen = Knowledge("", 8), scenario()
    knowledge.kinds_run = {"plain"}
    singles = SingleJobs(chosen, Menu(chosen, lambda faults: True), knowledge, (1, 1))
    for broken in ([], ["to-cancel"]):
        singles.begin(played := singles.ranked()[0])
        singles.learn(played, broken)

    def names(steps):
        return [step.as_ for step in s.walk(steps) if isinstance(step, s.Submit)]

    again = singles.ranked()[0]
    assert (again.choice, names(singles.steps(again))) == (played.choice, ["plain-job"])
    assert names(singles.steps_behind(played, "to-cancel", 1)) == ["to-cancel"]


CANCELS = {"workload": {"ops": {"cancel": "1%"}}}


def deaf_to_cancels_after_restarts(count):
    def system(cluster, clock):
        restarts, was = 0, "up"
        while True:
            clock.sleep(0.1)
            now = cluster.status("c1")
            restarts, was = restarts + ((was, now) == ("down", "up")), now
            cluster.system.defects |= {"ignores-cancel"} if restarts >= count else set()

    return system


@pytest.mark.long
@pytest.mark.parametrize("restarts", [1, 2])
def test_file_has_no_workload_and_only_the_faults_and_the_job_that_it_needs(tmp_path, restarts):
    system = deaf_to_cancels_after_restarts(restarts)
    found = hunt(tmp_path, minutes=1.5, system=system, target=ONE_CONTROLLER | CANCELS)
    cause, file = found.record.causes[0], yaml.safe_load(found.files[0].read_text())
    steps = list(s.walk(build(list[s.Step], file["steps"])))
    assert (file["workload"], cause.hits > 0, cause.runs) == ({"rate": "0/s"}, True, cause.hits)
    assert [step.as_ for step in steps if isinstance(step, s.Submit)] == ["to-cancel"]
    assert [step.times.low for step in steps if isinstance(step, s.Repeat)] == [2] * (restarts - 1)


KILL, SUBMIT = s.Kill(nodes="w1"), s.Submit()


@pytest.mark.parametrize(
    ("new", "by_stage", "is_included"),
    [
        ([KILL, SUBMIT], True, False),
        ([KILL, SUBMIT], False, True),
        ([SUBMIT, s.Pause(nodes="w1"), KILL], True, True),
    ],
)
def test_the_order_of_job_and_fault_can_tell_causes_apart(new, by_stage, is_included):
    assert includes(new, [SUBMIT, KILL], scenario().target, by_stage=by_stage) == is_included


def test_job_that_may_be_over_before_a_poll_sees_it_is_not_waited_for():
    chosen = scenario({"kinds": {"plain": {"time_limit": 1}}})
    steps = [step for _, steps in every_round(chosen) for step in s.walk(steps)]
    assert steps
    assert not any(isinstance(step, s.Wait) for step in steps)


def test_killed_process_that_its_worker_makes_up_for_at_once_teaches_no_timer():
    _, strategy = strategy_for()
    step = {"kill": {"nodes": "w1", "process": {"running": "job"}}}
    notes = Notes([], Counter(), 0, [], [], set(), [(1.2, "w1")], set(), {})
    for each in (step, {"kill": {"nodes": "w1"}}):
        assert strategy.knowledge.timers == {}
        fault = FaultResult("kill", ["w1"], 1, 5, True, roles={"w1": "workers"}, step=each)
        report = Report(0, 9, 5, [fault], notes, [], [], False)
        Learner(strategy.knowledge, None).learn_of_jobs(report)
    assert strategy.knowledge.has_timer("workers")


REFUSED = {"kinds": {"bad": {"submit": {"exec": ["hold", "nothing"], "id": "id"}}}}
NEVER_ENFORCED = {"kinds": {"plain": {"time_limit": 1}}, "workload": {"runtime": "3.5s..4s"}}


@pytest.mark.long
@pytest.mark.parametrize(
    ("target", "why"),
    [(REFUSED, "the kind bad"), (NEVER_ENFORCED, "no time limit was seen to end a run")],
)
def test_what_no_cluster_was_seen_to_do_right_is_no_pass(tmp_path, target, why):
    record = hunt(tmp_path, minutes=2, target=ONE_CONTROLLER | target).record
    assert (record.exit, why in record.why_no_search) == (3, True)


@pytest.mark.long
def test_short_hunt_turns_the_workload_on_too(tmp_path):
    how = {"target": ONE_CONTROLLER, "workload": {"rate": "2/s", "ops": {"fail": "30%"}}}
    assert hunt(tmp_path, ["swallows"], minutes=1.5, jobs=1, **how).record.exit == 1
