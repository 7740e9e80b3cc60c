from chaos.faults.registry import ACTIONS
from chaos.hunt.preparing import menu_for, scenario_for
from chaos.spec.steps import DiskFull


def test_every_fault_that_needs_no_path_offers_itself():
    target = scenario_for("reference", {}).target
    offered = {
        type(sample.step) for action in ACTIONS.values() for sample in action.samples(target)
    }
    assert ACTIONS.keys() - offered == {DiskFull}


def test_it_holds_what_the_runtime_can_make_and_the_targets_own_operations():
    menu = menu_for(scenario_for("reference", {}), "local")
    assert {"kill", "partition reset", "do restart-services"} <= menu.entries.keys()
    assert not {"throttle", "do cancel", "do submit"} & menu.entries.keys()
    assert list(menu.roles) == ["leader", "follower", "scheduler"]
