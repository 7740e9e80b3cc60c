from chaos.faults.registry import ACTIONS
from chaos.hunt.menu import Menu
from chaos.hunt.preparing import menu_for, scenario_for
from chaos.hunt.terms import LOGGER, FaultChoice
from chaos.spec.steps import Disconnect, DiskFull, Exec
from tests.fake.runs import TARGET, scenario


def test_every_fault_that_needs_no_path_or_message_offers_itself():
    target = scenario_for("reference", {}).target
    offered = {
        type(sample.step) for action in ACTIONS.values() for sample in action.samples(target)
    }
    assert ACTIONS.keys() - offered == {DiskFull, Exec, Disconnect}


def test_it_holds_what_the_runtime_can_make_and_the_targets_own_operations():
    menu = menu_for(scenario_for("reference", {}), "local")
    assert {"kill", "partition reset", "do restart-services"} <= menu.entries.keys()
    assert not {"throttle", "do cancel", "do submit"} & menu.entries.keys()
    assert list(menu.roles) == ["leader", "follower", "scheduler"]


def test_nodes_may_be_called_logger_and_runner():
    menu = Menu(scenario({"nodes": TARGET["nodes"] | {"logger": {}, "runner": {}}}), lambda _: True)
    victims = [
        menu.step(FaultChoice("kill", each), 1).nodes for each in ("logger", "runner", LOGGER)
    ]
    assert victims == ["logger", "runner", "logger1"]


def test_on_compose_it_holds_the_clock_and_the_disk():
    menu = Menu(scenario_for("reference", {}), lambda _: True)
    assert {"clock +30s", "clock -30s", "disk-error", "disk-slow", "loss"} <= menu.entries.keys()
    assert menu.step(FaultChoice("clock +30s", "scheduler"), 4).offset == 30
    lived_with = [
        menu.is_lived_with(FaultChoice("clock +30s", each)) for each in ("scheduler", "leader")
    ]
    assert (lived_with, menu.is_lived_with(FaultChoice("kill", "leader"))) == ([True, False], False)
