"""A supervised node comes back by itself, and has crashed only if no fault explains its exit."""

from chaos.history import events as e
from tests.fake.runs import TARGET, run
from tests.run.test_whole_runs import events

NODES = TARGET["nodes"] | {"w1": {"groups": ["workers"], "supervised": True}}
CUT = [{"sleep": 2}, {"partition": {"nodes": "w1", "for": 6}}]


def exiting(tmp_path, steps, when, *, target=None):
    """`when(state)` says whether w1, if it is up, exits now."""

    def meanwhile(host):
        while True:
            host.clock.sleep(0.3)
            cluster = host.clusters[-1]
            with cluster.listener.locked() as state:
                due = state.nodes["w1"].up and when(state)
            if due:
                cluster.kill("w1", 1)

    return run(tmp_path, steps, target={"nodes": NODES} | (target or {}), meanwhile=meanwhile)


def reasons(result):
    return [each.signature for each in result.findings]


def test_exits_under_a_fault_and_just_after_it_are_no_crash(tmp_path):
    def cut_off(state):
        return state.calm.faults or state.now < (state.calm.last_fault_at or -9) + 2

    result = exiting(tmp_path, CUT, cut_off)
    assert (result.verdict, result.coverage.revivals["w1"] > 2) == ("pass", True)
    unsupervised = exiting(tmp_path, CUT, cut_off, target={"nodes": TARGET["nodes"]})
    assert reasons(unsupervised) == ["crash on workers: exits with status 1"]


def test_exit_that_no_fault_explains_is_a_crash_and_the_node_still_comes_back(tmp_path):
    steps = [{"sleep": 20}, {"pause": {"nodes": "w1", "for": 1}}]
    result = exiting(tmp_path, steps, lambda state: state.now > 15 and state.nodes["w1"].life == 1)
    assert (reasons(result), result.doubts) == (["crash on workers: exits with status 1"], [])


def test_node_that_a_fault_leaves_looping_is_a_crash(tmp_path):
    def for_good(state):
        return state.calm.last_fault_at and state.now > state.nodes["w1"].up_since + 2

    assert reasons(exiting(tmp_path, CUT, for_good)) == [
        "crash on workers: keeps exiting with status 1"
    ]


def test_it_may_exit_while_the_cluster_starts_but_not_for_ever(tmp_path):
    assert exiting(tmp_path, CUT, lambda state: state.now < 3).verdict == "pass"
    never = exiting(tmp_path, CUT, lambda state: True, target={"start_timeout": 10})
    assert never.verdict != "pass"


def test_node_that_we_killed_stays_down_for_as_long_as_we_said(tmp_path):
    def up_while_killed(state):
        return state.calm.is_meant_to_be_down("w1")

    seen = []
    result = exiting(
        tmp_path, [{"kill": {"nodes": "w1", "for": 5}}], lambda s: seen.append(up_while_killed(s))
    )
    assert (result.verdict, any(seen)) == ("pass", False)


def test_settle_lifts_a_tolerated_fault_that_keeps_the_node_exiting(tmp_path):
    steps, tolerates = [{"partition": "w1"}, {"sleep": 3}], {"cut": {"workers": 1}}
    result = exiting(tmp_path, steps, lambda s: s.calm.faults, target={"tolerates": tolerates})
    assert (result.verdict, result.doubts) == ("pass", [])


def test_tolerated_fault_on_another_node_excuses_no_loop(tmp_path):
    steps = [{"kill": {"nodes": "follower", "for": 30}}]
    result = exiting(tmp_path, steps, lambda state: state.calm.faults)
    assert "crash on workers: keeps exiting with status 1" in reasons(result)


def test_one_exit_does_not_make_a_settle_lift_a_tolerated_fault(tmp_path):
    def once(state):
        return state.calm.faults and state.settling_since and state.nodes["w1"].life == 1

    result = exiting(tmp_path, [{"kill": "follower"}], once)
    first_settle = events(result, e.SettleEnded)[0]
    assert (result.verdict, result.faults[0].until >= first_settle.t) == ("pass", True)
