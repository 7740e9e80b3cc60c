"""Waits that aim a fault."""

from chaos.history import events as e
from tests.fake.runs import run
from tests.run.test_whole_runs import events


def chatter(host):
    for number, node in enumerate(["w1", "w2", "w1", "w2"] * 3):
        host.clock.sleep(10 if number == 0 else 1)
        host.clusters[0].log(node, f"line {number}")


def test_the_nth_line_names_its_node(tmp_path):
    steps = [{"wait": {"log": "line", "nth": 4, "as": "it"}}, {"pause": {"nodes": "it", "for": 1}}]
    (fault,) = run(tmp_path, steps, meanwhile=chatter).faults
    assert (fault.nodes, round(fault.at)) == (["w2"], 13)


def test_a_line_that_never_comes_names_nobody(tmp_path):
    wait = {"log": "line", "as": "it", "timeout": 1, "optional": True}
    result = run(tmp_path, [{"wait": wait}, {"kill": {"nodes": "it", "optional": True}}])
    assert (result.faults, len(events(result, e.WaitMissed))) == ([], 1)


def test_a_view_that_differs_from_the_authoritys(tmp_path):
    differ = {"wait": {"view": "running", "state": "pending", "nodes": "w1", "timeout": 10}}
    job = [{"submit": {"runtime": 8, "as": "j"}}, {"wait": {"job": "j", "state": "running"}}]
    quiet = {"workload": {"rate": "0/s"}}
    cut = run(tmp_path, [*job, {"partition": "workers"}, differ], **quiet)
    assert "timed out" not in "".join(cut.doubts)
    assert "timed out" in run(tmp_path, [*job, differ], **quiet).doubts[0]
