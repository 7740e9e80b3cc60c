"""Whole runs with faults that reach into a node, as a user writes them."""

import json
import signal

import pytest

from chaos.history import events as e
from tests.cluster.pair import RUNTIMES
from tests.command import read_until
from tests.fake.runs import run
from tests.run.test_whole_runs import events
from tests.systems.images import PYTHON
from tests.systems.toys import JOBS, toy

HELPED = ["sh", "-c", 'sleep 600 & echo $! >helper.pid; "$@"; exit 3', "sh"]
"""A shell that runs the server, beside a helper."""


def toy_with_a_helper(schedchaos, steps, environment=None, **target):
    local = {"command": [*HELPED, "python3", "-S", "toy.py", "${port.api}"]}
    service = PYTHON | {"entrypoint": [*HELPED, "python3", "-S", "/systems/toy.py", "0.0.0.0:80"]}
    service["environment"] = environment or {}
    schedchaos.write("compose.json", json.dumps({"services": {"server": service}}))
    nodes = {"server": {"ports": {"api": 80}, "local": local}}
    target |= {"nodes": nodes, "compose": "compose.json", "workload": {"rate": "0/s"}}
    # The toy keeps nothing, so it counts from 1 after a restart.
    return toy(schedchaos, steps, target=target, checks={"id-reuse": "off"})


def test_restart_stays_down_for_as_long_as_it_says(tmp_path):
    result = run(tmp_path, [{"restart": {"nodes": "w1", "for": 7}}, {"restart": "w2"}])
    down = {each.node: each.t for each in events(result, e.NodeDown)}
    up = {each.node: each.t for each in events(result, e.NodeUp)}
    assert (result.verdict, [round(up[node] - down[node]) for node in down]) == ("pass", [7, 0])


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_process_is_hit_alone_and_an_exit_that_follows_was_asked_for(schedchaos, runtime):
    steps = [
        {"pause": {"nodes": "server", "process": "sleep", "for": "100ms"}},
        {"signal": {"nodes": "server", "process": "python3", "name": "HUP"}},
        {"wait": {"log": "reloaded", "timeout": 20}},
        {"kill": {"nodes": "server", "process": "sleep", "for": "100ms"}},
        {"exec": {"nodes": "server", "command": ["test", "${node}", "=", "server"]}},
        {"kill": {"nodes": "server", "process": "python3", "for": "100ms"}},
    ]
    ended = schedchaos("run", toy_with_a_helper(schedchaos, steps), "--runtime", runtime)
    assert (ended.status, ended.stdout.count("server exited with status 3")) == (0, 1)
    assert "5 of 5 took effect" in ended.stdout
    assert "to be started again: server 1 time" in ended.stdout
    assert "end of kill sleep on server" in ended.stdout
    assert schedchaos.leftovers(runtime) == []


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_process_that_runs_a_job_is_the_parent_of_its_script(schedchaos, runtime):
    steps = [
        {"submit": {"runtime": "3s", "as": "job"}},
        {"wait": {"job": "job", "state": "running"}},
        {"kill": {"nodes": "any", "process": {"running": "job"}, "for": "100ms"}},
    ]
    file = {"version": 1, "target": "reference", "workload": {"rate": "0/s"}, "steps": steps}
    ended = schedchaos.run(schedchaos.write("x.yaml", json.dumps(file)), runtime=runtime)
    (fault,) = ended.result["faults"]
    # The reference scheduler starts its jobs from its main process.
    assert (fault["nodes"], ended.result["coverage"]["revivals"]) == (
        ["scheduler"],
        {"scheduler": 1},
    )
    assert (ended.status, "kill a job's process" in ended.stdout) == (0, True)


def test_a_second_pause_of_a_process_waits_for_the_first_and_an_early_waking_is_a_doubt(schedchaos):
    pause = {"nodes": "server", "process": "sleep"}
    both = [[{"pause": pause | {"for": "300ms"}}]] * 2
    wake = {"exec": {"nodes": "server", "command": ["sh", "-c", "kill -CONT $(cat helper.pid)"]}}
    steps = [{"parallel": both}, {"pause": pause}, wake, "resume"]
    ended = schedchaos.run(toy_with_a_helper(schedchaos, steps))
    first, second, *_ = ended.result["faults"]
    assert first["until"] <= second["at"]
    (doubt,) = ended.result["doubts"]
    assert "did not last: something had woken the process on server" in doubt


@pytest.mark.docker
def test_a_disk_fault_is_proven_for_each_node_when_the_last_is_healed(schedchaos):
    steps = [{"disk-error": ["scheduler", "controller"]}, {"heal": "scheduler"}, {"submit": 1}]
    file = {"version": 1, "target": "reference", "workload": {"rate": "0/s"}, "steps": steps}
    ended = schedchaos.run(schedchaos.write("x.yaml", json.dumps(file)), runtime="compose")
    assert (ended.result["findings"], ended.result["coverage"]["revivals"]) == (
        [],
        {"controller": 1},
    )
    assert "found nothing to hit on scheduler\n" in ended.doubts + "\n"


def test_a_process_that_is_not_there_and_a_command_that_fails_are_doubts(schedchaos):
    steps = [
        {"kill": {"nodes": "server", "process": "slurmd"}},
        {"exec": {"nodes": "server", "command": ["sh", "-c", "echo no such queue >&2; exit 4"]}},
    ]
    ended = schedchaos.run(toy_with_a_helper(schedchaos, steps))
    assert ended.status == 3
    assert "no process of server is named slurmd; there are python3, sh, sleep" in ended.doubts
    assert "sh on server exited with status 4: no such queue" in ended.doubts


@pytest.mark.docker
def test_a_clock_needs_a_witness_and_a_disk_fault_a_sync(schedchaos):
    steps = [
        {"clock": {"nodes": "server", "offset": "+1h", "for": 1}},
        {"disk-error": {"nodes": "server", "for": 1}},
    ]
    ended = schedchaos.run(toy_with_a_helper(schedchaos, steps), runtime="compose")
    assert [fault["effective"] for fault in ended.result["faults"]] == [True, False]
    assert (ended.status, len(ended.result["doubts"])) == (3, 1)
    assert "server called no fsync or fdatasync" in ended.doubts
    # This witness has a time of its own making, so it shows no shift.
    fixed = {"exec": ["env", "-i", "date", "+%s"], "lines": "(?P<time>.+)"}
    observe = {"jobs": JOBS, "clock": fixed}
    ended = schedchaos.run(
        toy_with_a_helper(schedchaos, steps[:1], observe=observe), runtime="compose"
    )
    assert (ended.status, ended.result["faults"][0]["effective"]) == (3, False)
    assert "the time that server gives is shifted by" in ended.doubts


@pytest.mark.docker
def test_a_clock_drawn_by_chance_spares_a_node_that_cannot_give_its_time(schedchaos):
    steps = [
        {"pause": {"nodes": "server", "process": "python3"}},
        {"clock": {"nodes": "server", "offset": "+1m", "optional": True}},
        {"resume": "server"},
    ]
    ended = schedchaos.run(toy_with_a_helper(schedchaos, steps), runtime="compose")
    assert (ended.status, ended.result["coverage"]["skipped"]) == (0, {"clock": 1})


@pytest.mark.docker
def test_a_settle_does_not_wait_an_hour_for_a_clock_to_catch_up(schedchaos):
    steps = [
        {"clock": {"nodes": "server", "offset": "+1h"}},
        {"submit": {"runtime": 5}},
    ]
    file = toy_with_a_helper(schedchaos, steps, {"WALL_CLOCK": "1"})
    ended = schedchaos.run(file, runtime="compose")
    assert (ended.status, "a clock was ahead, and timers may wait 35" in ended.doubts) == (3, True)


@pytest.mark.docker
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_nothing_is_left_when_a_run_ends_with_such_faults_in_force(schedchaos, name):
    steps = [
        {"clock": {"nodes": "server", "offset": "+1h"}},
        {"disk-error": "server"},
        {"pause": {"nodes": "server", "process": "sleep"}},
        {"exec": {"nodes": "server", "command": ["true"]}},
        {"sleep": 600},
    ]
    process = schedchaos.start("run", toy_with_a_helper(schedchaos, steps), "--runtime=compose")
    read_until(process.stdout, "exec")
    process.send_signal(signal.Signals[name])
    schedchaos.finish(process)
    if name == "SIGKILL":
        assert schedchaos("clean").status == 0
    assert schedchaos.leftovers("compose") == []


@pytest.mark.parametrize(
    "step",
    [
        {"loss": {"nodes": "leader", "share": "30%"}},
        {"disk-error": "leader"},
        {"disk-slow": {"nodes": "leader", "delay": "1s"}},
    ],
)
def test_the_local_runtime_refuses_by_name_what_it_cannot_make(schedchaos, step):
    file = schedchaos.write(
        "x.yaml", json.dumps({"version": 1, "target": "reference", "steps": [step]})
    )
    ended = schedchaos("run", file, "--runtime=local")
    assert (ended.status, f"the local runtime cannot make {next(iter(step))}" in ended.stderr) == (
        2,
        True,
    )
