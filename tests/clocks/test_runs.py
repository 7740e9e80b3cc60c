"""Whole runs at speed."""

import json
import subprocess
import sys

import pytest

from chaos.report.wording.words import duration_of, replay_command
from tests.cluster.test_contract_inside import GO
from tests.fake import runs
from tests.fake.cluster import FakeCluster
from tests.systems.images import PYTHON

RUNTIMES = ["local", pytest.param("compose", marks=pytest.mark.docker)]
FAILOVER = [{"sleep": "3s"}, {"kill": {"nodes": "leader", "for": "5s"}}, "settle"]
SLEEPS = ["python3", "-c", "import time; time.sleep(3600)"]


@pytest.mark.parametrize(("defects", "verdict"), [((), "pass"), (["failover-fails"], "fail")])
def test_speed_changes_no_verdict(tmp_path, defects, verdict):
    how = {"defects": defects, "workload": {"rate": "1/s", "runtime": "3s"}}
    slow, fast = (runs.run(tmp_path, FAILOVER, speed=each, **how) for each in (1, 5))
    assert (slow.verdict, fast.verdict) == (verdict, verdict)
    assert {x.signature for x in fast.findings} == {x.signature for x in slow.findings}
    assert fast.true_seconds < slow.true_seconds / 3


def test_a_soak_lasts_its_duration_in_true_time_and_gives_both(tmp_path):
    result = runs.run(tmp_path, soak=runs.SOAK, speed=5)
    assert result.true_seconds > runs.SOAK["duration"] < result.seconds / 5
    assert " at speed 5, in " in duration_of(result)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_nodes_and_ledger_agree_on_a_long_job(schedchaos, runtime):
    steps = "[{submit: {runtime: 20s, as: job}}, {wait: {job: job, state: succeeded, timeout: 1m}}]"
    schedchaos.write("long.yaml", f"version: 1\ntarget: reference\nsteps: {steps}\n")
    result = schedchaos.run("long.yaml", "--speed", 2, runtime=runtime).result
    assert (result["verdict"], result["speed"]) == ("pass", 2)
    assert result["seconds"] > 20


def refusal(schedchaos, runtime, nodes, services=None, steps="[{kill: a}]"):
    target = {"version": 1, "ledger": True, "nodes": nodes}
    target["operations"] = {"submit": {"nodes": "a", "exec": ["${ledger.job}", "${job.name}", "0"]}}
    if services:
        target["compose"] = "compose.yaml"
        schedchaos.write("compose.yaml", json.dumps({"services": services}))
    schedchaos.write("target.yaml", json.dumps(target))
    schedchaos.write("it.yaml", f"version: 1\ntarget: target.yaml\nsteps: {steps}\n")
    ended = schedchaos.run("it.yaml", "--speed", 5, runtime=runtime)
    assert (ended.status, ended.result["doubt_details"][0]["kind"]) == (3, "speed")
    assert "kill" not in [each["kind"] for each in ended.result["faults"]]
    return ended.doubts


def test_a_daemon_that_clears_its_environment_is_refused_by_name(schedchaos):
    sleeps = [sys.executable, *SLEEPS[1:]]
    nodes = {"a": {"local": {"command": sleeps}}}
    nodes["b"] = {"local": {"command": ["env", "-u", "LD_PRELOAD", *sleeps]}}
    said = refusal(schedchaos, "local", nodes)
    assert "it cannot run at speed 5: on b, python" in said
    assert "on a" not in said


@pytest.mark.docker
def test_go_is_refused_by_name_even_in_a_service_that_is_no_node(schedchaos):
    services = {"a": PYTHON | {"entrypoint": SLEEPS}, "store": GO}
    said = refusal(schedchaos, "compose", {"a": {}}, services)
    assert "it cannot run at speed 5: on store, /toxiproxy is written in Go" in said


def test_a_shell_whose_sleeps_keep_the_true_time_is_refused(schedchaos):
    beats = ["env", "-u", "LD_PRELOAD", "sh", "-c", "while :; do sleep 600; done"]
    assert "on a, sleep is" in refusal(schedchaos, "local", {"a": {"local": {"command": beats}}})


def test_a_java_that_finds_its_own_clock_is_refused(schedchaos, tmp_path):
    machine = tmp_path / "libjvm.so"
    build = ["cc", "-shared", "-fPIC", "-xc", "-o", machine, "-"]
    subprocess.run(build, input=b'const char *opens = "librt.so";', check=True)
    loads = f"import ctypes; ctypes.CDLL({str(machine)!r}); {SLEEPS[2]}"
    nodes = {"a": {"local": {"command": [sys.executable, "-c", loads]}}}
    assert "is an old Java" in refusal(schedchaos, "local", nodes)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_process_that_starts_after_the_proof_is_proven_too(schedchaos, tmp_path, runtime):
    flag = "/tmp/go" if runtime == "compose" else tmp_path / "go"
    daemon = f"until [ -e {flag} ]; do sleep 1; done; SCHEDCHAOS_CLOCK=/none sleep 3600; :"
    node, services = {"local": {"command": ["sh", "-c", daemon]}}, None
    if runtime == "compose":
        node, services = {}, {"a": PYTHON | {"entrypoint": ["sh", "-c", daemon]}}
    steps = [{"exec": {"nodes": "a", "command": ["touch", str(flag)]}}, {"sleep": "5m"}]
    said = refusal(schedchaos, runtime, {"a": node}, services, json.dumps(steps))
    assert "it cannot run at speed 5: on a, sleep is" in said


def test_a_stop_allows_a_node_its_timeout_and_no_more(tmp_path, monkeypatch):
    allowed = []

    def stop(cluster, node, timeout):
        allowed.append(timeout)
        cluster.kill(node, 0)

    monkeypatch.setattr(FakeCluster, "stop", stop)
    result = runs.run(tmp_path, [{"stop": {"nodes": "leader", "timeout": "10s"}}], speed=5)
    assert allowed == [2]
    assert replay_command(result).endswith(" --speed 1")
