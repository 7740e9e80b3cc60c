"""However a run ends, nothing of it is left running and what it saw is on disk."""

import json
import random
import resource
import signal
import time

import pytest

from tests.command import eventually, read_until
from tests.systems.toys import toy

RUNTIMES = ["local", pytest.param("compose", marks=pytest.mark.docker)]
LONG = """
version: 1
target: reference
steps:
  - submit: {runtime: 10m, as: long}
  - wait: {job: long, state: running}
  - pause: follower
  - partition: scheduler
  - sleep: 10m
"""


def start_long_run(schedchaos, runtime, *options):
    file = schedchaos.write("long.yaml", LONG)
    process = schedchaos.start("run", file, "--runtime", runtime, *options)
    read_until(process.stdout, "sleep: 10m")
    return process


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_the_run_cleanly(schedchaos, runtime, name):
    process = start_long_run(schedchaos, runtime, "--junit", "junit.xml")
    assert schedchaos.leftovers(runtime) != []
    process.send_signal(signal.Signals[name])
    assert schedchaos.finish(process).status == 128 + signal.Signals[name]
    assert schedchaos.leftovers(runtime) == []
    (run,) = schedchaos.stored_runs()
    result = json.loads((run / "result.json").read_text())
    assert result["doubts"] == [f"the run was interrupted by {name}"]
    assert [fault["kind"] for fault in result["faults"]] == ["pause", "partition"]
    assert "<error" in (schedchaos.folder / "junit.xml").read_text()


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_clean_removes_a_killed_run_and_spares_a_live_one(schedchaos, runtime):
    live = start_long_run(schedchaos, runtime)
    of_the_live_run = set(schedchaos.scratch.glob("schedchaos-*/*"))
    killed = start_long_run(schedchaos, runtime)
    killed.kill()
    schedchaos.finish(killed)
    assert "removed run" in schedchaos("clean", "--older-than", "0s", "--all").stdout
    assert set(schedchaos.scratch.glob("schedchaos-*/*")) == of_the_live_run
    assert len(schedchaos.stored_runs()) == 1
    live.terminate()
    assert "exited with status" not in schedchaos.finish(live).stdout
    assert schedchaos.leftovers(runtime) == []


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_next_run_is_not_hindered_by_a_killed_one_and_removes_it(schedchaos, runtime):
    killed = start_long_run(schedchaos, runtime)
    killed.kill()
    schedchaos.finish(killed)
    assert schedchaos.run("smoke", runtime=runtime).status == 0
    assert schedchaos.leftovers(runtime) == []


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 20))]
)
def test_a_run_killed_at_any_moment_opens_and_is_no_pass(schedchaos, seed):
    process = schedchaos.start(
        "run", "nightly", "--runtime", "local", "--seed", seed, "--duration", "5m"
    )
    (run,) = eventually(schedchaos.stored_runs)
    time.sleep(random.Random(seed).uniform(0, 8))  # The moment is the input.
    process.kill()
    schedchaos.finish(process)
    checked = schedchaos("check", run, "--json")
    assert checked.status == 3
    assert "its history has no end" in checked.doubts
    assert json.loads((run / "result.json").read_text())["verdict"] == "inconclusive"
    assert schedchaos("report", run).status == 0
    assert schedchaos("clean").status == 0
    assert schedchaos.leftovers() == []


def test_results_that_cannot_be_written_end_the_run_as_inconclusive(schedchaos):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    file = toy(schedchaos, [{"sleep": "10m"}], workload={"rate": "100/s"})
    schedchaos.env["PYTHONDONTWRITEBYTECODE"] = "1"
    ended = schedchaos.finish(schedchaos.start("run", file, "--json", preexec_fn=limit_file_size))
    assert ended.status == 3
    assert "the results could not be written: File too large" in ended.doubts
    assert schedchaos("check", schedchaos.stored_runs()[0]).status == 3
    assert schedchaos.leftovers() == []


def test_a_harness_that_was_suspended_says_so(schedchaos):
    process = schedchaos.start("run", toy(schedchaos, [{"sleep": "2s"}]), "--json")
    read_until(process.stderr, "sleep: 2s")
    process.send_signal(signal.SIGSTOP)
    time.sleep(4)  # Longer than every grace of the toy.
    process.send_signal(signal.SIGCONT)
    ended = schedchaos.finish(process)
    assert (ended.status, ended.result["findings"]) == (3, [])
    assert "the harness was starved or suspended" in ended.doubts


def test_a_reader_that_goes_away_does_not_stop_the_clean_up(schedchaos):
    process = schedchaos.start("run", toy(schedchaos, [{"sleep": "1s"}, {"do": "well"}]))
    read_until(process.stdout, "ready")
    process.stdout.close()
    assert process.wait() == 0
    assert schedchaos.leftovers() == []
    process.stdout = None


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_keep_leaves_things_to_inspect(schedchaos, runtime):
    ended = schedchaos.run("smoke", "--keep", runtime=runtime)
    assert ended.status == 0
    if runtime == "local":
        assert list(schedchaos.stored_runs()[0].glob("state/shared/*"))
    else:
        assert any("scheduler" in name for name in schedchaos.docker_objects())
        schedchaos("clean")
    assert schedchaos.leftovers(runtime) == []
