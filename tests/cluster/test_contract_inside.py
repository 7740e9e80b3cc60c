"""Faults on a node's processes, syncs and clock: the node has them, and nobody else does."""

import os
import time
from email.utils import parsedate_to_datetime

import pytest

from chaos.cluster.base import BadSyncs, ClusterError, NoAnswer
from chaos.cluster.http import Request, send
from tests.cluster.pair import RUNTIMES, running_pair
from tests.command import docker, eventually
from tests.systems.images import PYTHON

on_both = pytest.mark.parametrize("pair", RUNTIMES, indirect=True)
on_compose = pytest.mark.parametrize("pair", RUNTIMES[1:], indirect=True)
pytestmark = pytest.mark.xdist_group("contract")
# A static Go program, in an image that holds nothing else.
GO = {
    "image": "${SCHEDCHAOS_TOXIPROXY_IMAGE:-ghcr.io/shopify/toxiproxy:2.11.0}",
    "entrypoint": ["/toxiproxy", "-host", "0.0.0.0", "-port", "80"],
    "user": "1234",
}
SHIFT = [{"clock": {"nodes": "all", "offset": "+1h"}}]


@pytest.fixture(scope="module")
def pair(request, tmp_path_factory):
    extras = (SHIFT, {"go": GO}) if request.param == "compose" else ([], None)
    with running_pair(request.param, tmp_path_factory.mktemp("pair"), *extras) as pair:
        yield pair


@pytest.fixture(autouse=True)
def healthy_before(request):
    if "pair" in request.fixturenames:
        pair = request.getfixturevalue("pair")
        eventually(pair.works)
        pair.heard.clear()


def named(pair, node, name):
    return [each for each in pair.cluster.processes(node) if each.name.startswith(name)]


def ahead(pair, node):
    """By how many whole minutes."""
    try:
        if node != "go":
            return round((pair.ask(node, "/time") - time.time()) / 60)
        answer = send(pair.cluster.address(node, "api"), Request("GET", "/version", {}), 5)
    except NoAnswer:
        return None
    return round((parsedate_to_datetime(answer.headers["Date"]).timestamp() - time.time()) / 60)


@on_both
def test_one_process_is_hit_and_the_others_live_on(pair):
    older, younger, neighbours = (pair.ask(node, "/spawn") for node in "aab")
    victim, other = named(pair, "a", "sleep")
    assert (victim.pid, other.pid) == (older, younger)
    assert victim.parent == named(pair, "a", "python")[0].pid
    assert pair.cluster.arguments("a", victim)[0] == "sleep"
    for name in ("SIGSTOP", "SIGCONT", "SIGKILL"):
        pair.cluster.signal_process("a", victim, name)
        eventually(lambda name=name: pair.ask("a", f"/child?pid={older}") == name)
        assert [each.is_stopped for each in named(pair, "a", "sleep")] == {
            "SIGSTOP": [True, False],
            "SIGCONT": [False, False],
            "SIGKILL": [False],
        }[name]
    assert pair.ask("a", f"/child?pid={younger}") is None
    assert pair.ask("b", f"/child?pid={neighbours}") is None
    assert pair.heard == []


@on_both
def test_a_stopped_process_stays_so_through_a_pause_of_its_node(pair):
    pid = pair.ask("b", "/spawn")
    (victim,) = [each for each in named(pair, "b", "sleep") if each.pid == pid]
    pair.cluster.signal_process("b", victim, "SIGSTOP")
    pair.cluster.pause("b")
    pair.cluster.resume("b")
    eventually(lambda: victim._replace(is_stopped=True) in named(pair, "b", "sleep"), 5)
    pair.cluster.signal_process("b", victim, "SIGKILL")


@on_both
def test_the_main_process_takes_its_node_along_in_each_life(pair):
    for _ in range(2):
        pair.heard.clear()
        pair.cluster.signal_process("a", named(pair, "a", "python")[0], "SIGKILL")
        eventually(lambda: ("a", 137) in pair.heard)
        assert pair.cluster.processes("a") == []
        pair.cluster.start("a")
        eventually(pair.works)


@on_compose
def test_pid_1_is_reached_in_an_image_with_no_shell(pair):
    (server,) = pair.cluster.processes("go")
    assert (server.pid, server.name) == (1, "toxiproxy")
    pair.cluster.signal_process("go", server, "SIGSTOP")
    eventually(lambda: pair.cluster.processes("go")[0].is_stopped)
    pair.cluster.signal_process("go", server, "SIGCONT")
    eventually(lambda: ahead(pair, "go") == 0)


@on_compose
def test_a_failing_sync_is_that_node_s_alone(pair, tmp_path):
    pair.cluster.spoil_syncs("a", BadSyncs(error="EIO"))
    assert pair.cluster.syncs_hit("a") == 0
    assert "Input/output error" in pair.ask("a", "/sync")["error"]
    assert pair.ask("b", "/sync")["error"] == ""
    with (tmp_path / "ours").open("w") as file:
        os.fsync(file.fileno())
    eventually(lambda: pair.cluster.syncs_hit("a") == 1)
    pair.cluster.restore_syncs("a")
    assert pair.ask("a", "/sync")["error"] == ""


@on_compose
def test_a_slow_sync_waits_and_then_works(pair):
    pair.cluster.spoil_syncs("a", BadSyncs(delay=1.5))
    answer = pair.ask("a", "/sync")
    assert (answer["error"], answer["seconds"] >= 1.5) == ("", True)
    assert pair.cluster.syncs_hit("a") == 1
    pair.cluster.spoil_syncs("b", BadSyncs(delay=600))
    pair.cluster.restore_syncs("a")
    assert pair.ask("a", "/sync")["error"] == ""
    with pytest.raises(NoAnswer):
        pair.ask("b", "/sync", timeout=1)
    # One that is being held up is let go.
    pair.cluster.restore_syncs("b")
    assert (pair.cluster.syncs_hit("b"), pair.ask("b", "/sync")["error"]) == (1, "")


@on_compose
def test_hits_are_known_after_the_node_has_died(pair):
    pair.cluster.spoil_syncs("a", BadSyncs(error="EIO"))
    pair.ask("a", "/sync")
    pair.cluster.kill("a")
    assert pair.cluster.syncs_hit("a") == 1
    pair.cluster.restore_syncs("a")
    pair.cluster.start("a")


@on_compose
@pytest.mark.parametrize("minutes", [60, -60])
@pytest.mark.parametrize("node", ["a", "go"])
def test_a_clock_is_that_node_s_alone_and_outlasts_a_restart(pair, node, minutes):
    host = time.time() - time.monotonic()
    pair.cluster.shift_clock(node, minutes * 60)
    eventually(lambda: ahead(pair, node) == minutes)
    assert [ahead(pair, other) for other in {"a", "b", "go"} - {node}] == [0, 0]
    assert abs(time.time() - time.monotonic() - host) < 30
    pair.cluster.kill(node)
    pair.cluster.start(node)
    eventually(lambda: ahead(pair, node) == minutes)
    pair.cluster.shift_clock(node, 0)
    eventually(lambda: ahead(pair, node) == 0)
    assert [each for each in pair.heard if each[0] in ("doubt", "runtime")] == []


@on_compose
@pytest.mark.parametrize("minutes", [60, -60])
def test_a_shifted_clock_invents_no_bugs_in_timers(pair, minutes):
    pair.cluster.shift_clock("a", minutes * 60)
    eventually(lambda: ahead(pair, "a") == minutes)
    try:
        assert abs(pair.ask("a", "/monotonic") - pair.ask("b", "/monotonic")) < 60
        for path in ("/sleep", "/wait", "/lock", "/timer?clock=0", "/timer?clock=1"):
            answer = pair.ask("a", path)  # An hour late would be a timeout here.
            assert (answer["error"], answer["seconds"] > 0.45) == ("", True)
        as_nobody = ["setpriv", "--reuid=65534", "date", "+%s"]
        said = pair.cluster.exec("a", as_nobody, 20).stdout
        assert round((int(said) - time.time()) / 60) == minutes
    finally:
        pair.cluster.shift_clock("a", 0)
        eventually(lambda: ahead(pair, "a") == 0)


@on_compose
def test_only_toolboxes_that_trace_have_the_capability(pair):
    pair.cluster.processes("b")
    pair.cluster.shift_clock("b", 0)
    ours = docker("ps", "-aq", "--filter", f"label=schedchaos.run={pair.cluster._run}").split()
    shape = '{{index .Config.Labels "com.docker.compose.service"}} {{.HostConfig.CapAdd}}'
    lines = docker("inspect", "--format", shape, *ours).splitlines()
    assert {line.split()[0] for line in lines if "PTRACE" in line} == {"schedchaos-toolbox"}
    assert {"schedchaos-toolbox []", "a []", "go []"} <= set(lines)


@pytest.mark.docker
def test_a_static_c_program_is_refused_before_it_starts(tmp_path):
    static = {"c": PYTHON | {"entrypoint": ["ldconfig"]}}
    said = "clock cannot be made: on c, ldconfig is a static binary"
    with pytest.raises(ClusterError, match=said), running_pair("compose", tmp_path, SHIFT, static):
        pass
