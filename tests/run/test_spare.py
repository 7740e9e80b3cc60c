"""A spare node is hit only by a step that gives its own name."""

import pytest

from chaos.cluster.needs import might_hit
from chaos.history import events as e
from chaos.hunt.menu import Menu
from chaos.spec.lint_experiment import lint_experiment
from chaos.spec.problems import BadInput, Problems
from tests.fake.runs import SOAK, TARGET, run, scenario
from tests.run.test_whole_runs import events

STOPS_W2 = {"operations": TARGET["operations"] | {"retire": {"exec": ["x"], "stops": "workers"}}}


def sparing(*names):
    return {"nodes": {x: node | {"spare": x in names} for x, node in TARGET["nodes"].items()}}


def faults(folder, steps, *spares):
    return events(run(folder, steps, target=sparing(*spares)), e.FaultBegan)


def errors(target, **experiment):
    chosen, problems = scenario(target, **experiment), Problems()
    lint_experiment(chosen.experiment, chosen.target, problems)
    return [each.message for each in problems]


@pytest.mark.parametrize(
    ("nodes", "hit"),
    [
        ("all", {"c1", "c2", "w1"}),
        ("any", {"c1", "c2", "w1"}),
        ("workers", {"w1"}),
        ({"any": "workers"}, {"w1"}),
        ("w2", {"w2"}),
        (["workers", "w2"], {"w1", "w2"}),
    ],
)
def test_whom_a_selector_hits(tmp_path, nodes, hit):
    steps = [{"repeat": {"times": 16, "steps": [{"pause": {"nodes": nodes, "for": 0.1}}]}}]
    began = faults(tmp_path, steps, "w2")
    assert {node for fault in began for node in fault.nodes} == hit


def test_it_is_on_the_far_side_unless_that_is_drawn(tmp_path):
    drawn = {"partition": {"nodes": "c1", "from": {"any": "workers"}, "for": 0.1}}
    steps = [{"partition": {"nodes": "c1", "for": 0.1}}, {"repeat": {"times": 8, "steps": [drawn]}}]
    whole, *partial = faults(tmp_path, steps, "w2")
    assert whole.others == ["c2", "w1", "w2"]
    assert [fault.others for fault in partial] == [["w1"]] * 8


def test_all_includes_it_where_nothing_is_hit(tmp_path):
    up = {"assert": {"worker": "up", "nodes": "workers", "at_least": 2, "timeout": 10}}
    result = run(tmp_path, [{"kill": "w2"}, {"sleep": 1}, "start", up], target=sparing("w2"))
    assert (result.verdict, result.checks["assert"].status) == ("pass", "pass")


def test_a_soak_neither_hits_nor_misses_it(tmp_path):
    result = run(tmp_path, soak=SOAK | {"duration": 40}, target=sparing("w1", "w2"))
    assert {node for fault in result.faults for node in fault.nodes} == {"c1", "c2"}
    assert not [gap for gap in result.coverage.never if "workers" in gap]


def test_a_hunt_has_no_role_or_operation_that_hits_it():
    menu = Menu(scenario(sparing("w1", "w2") | STOPS_W2), lambda _: True)
    assert (list(menu.roles), "do retire" in menu.entries) == (["leader", "follower"], False)
    assert "do retire" in Menu(scenario(STOPS_W2), lambda _: True).entries
    assert list(Menu(scenario(sparing("c1", "c2")), lambda _: True).roles) == ["workers"]
    with pytest.raises(BadInput, match="every node"):
        Menu(scenario(sparing(*TARGET["nodes"])), lambda _: True)


def test_it_is_not_prepared_for_a_fault_that_cannot_hit_it():
    target = scenario(sparing("w2")).target
    assert (might_hit("any", target), might_hit("w2", target)) == (["c1", "c2", "w1"], ["w2"])


@pytest.mark.parametrize("nodes", ["controllers", "leader", "follower", {"any": "controllers"}])
def test_a_fault_that_could_hit_nothing_is_refused(nodes):
    (error,) = errors(sparing("c1", "c2"), steps=[{"kill": {"nodes": nodes}}])
    assert "only spare nodes (c1, c2)" in error


def test_all_can_be_cut_off_from_it():
    assert errors(sparing("w2"), steps=[{"partition": {"nodes": "all", "from": "w2"}}]) == []


@pytest.mark.parametrize("fault", [{"restart": "w2"}, {"do": "retire"}])
def test_a_soak_that_would_hit_it_is_refused(fault):
    (error,) = errors(sparing("w2") | STOPS_W2, soak={"duration": 9, "faults": [fault]})
    assert "a soak hits no spare node" in error
