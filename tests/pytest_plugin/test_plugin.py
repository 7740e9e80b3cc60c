"""The plugin, in another project's pytest."""

import os
import signal
import socket
from xml.etree import ElementTree

import pytest

from tests.command import ROOT, eventually, read_until
from tests.systems.toys import toy

DRIVEN = """
import unittest, pytest

def test_passes(chaos_cluster):
    cluster = chaos_cluster("reference")
    (quick,) = cluster.submit(runtime="50ms", as_="quick")
    (over,) = cluster.wait(job="quick", state="succeeded")
    assert [run["finished"] for run in over["runs"]] == [True]
    cluster.submit(runtime="2s", as_="victim")
    (victim,) = cluster.wait(job="victim", state="running")
    assert (victim["state"], victim["node"]) == ("running", "scheduler")
    assert cluster.partition({"running": "victim"}, from_="controllers") == ["scheduler"]
    cluster.heal()
    (old,) = cluster.kill("leader")
    cluster.wait(leader="changed")
    assert cluster.state()["leader"] not in (None, old)
    (done,) = cluster.jobs("quick")
    assert (done["id"], done["state"], done["runs"][0]["finished"]) == (quick["id"], "succeeded", 1)

def test_fails(chaos_cluster):
    chaos_cluster("target.yaml").do("error")

def test_asks_for_it_late(request):
    request.getfixturevalue("chaos_cluster")("target.yaml").do("error")

class TestOldStyle(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def start(self, chaos_cluster):
        self.cluster = chaos_cluster("target.yaml")

    def test_own_failure(self):
        self.fail("no")

def test_is_inconclusive(chaos_cluster):
    chaos_cluster("target.yaml").wait(log="never", timeout="10ms")

def test_has_a_typo(chaos_cluster):
    chaos_cluster("target.yaml").kill("servre")

def test_has_its_own_failure(chaos_cluster):
    assert chaos_cluster("target.yaml").state()["leader"] == "nobody"
"""


@pytest.fixture
def start_pytest(schedchaos):
    def start(*arguments, **settings):
        options = ("-p", "no:cacheprovider", "--schedchaos-runtime=local", "--junitxml=junit.xml")
        return schedchaos.start(*options, *arguments, module="pytest", **settings)

    return start


@pytest.fixture
def run_pytest(schedchaos, start_pytest):
    return lambda *arguments: schedchaos.finish(start_pytest(*arguments))


def cases(schedchaos):
    root = ElementTree.parse(schedchaos.folder / "junit.xml").getroot()
    return {
        case.get("name"): "".join(child.tag for child in case) for case in root.iter("testcase")
    }


def experiments(schedchaos):
    kinds = {
        "good": ([{"do": "well"}], ["quick", "skip"]),
        "bad": ([{"do": "error"}], ["known-bug"]),
        "unclear": ([{"wait": {"log": "never", "timeout": "10ms"}}], []),
    }
    for name, (steps, tags) in kinds.items():
        toy(schedchaos, steps, tags=tags)
        (schedchaos.folder / "toy.yaml").rename(schedchaos.folder / f"{name}.yaml")


def test_a_project_that_has_not_opted_in_is_left_alone(schedchaos, run_pytest):
    experiments(schedchaos)
    loaded = "sorted(name for name in sys.modules if name.startswith('chaos.'))"
    schedchaos.write(
        "test_it.py", f"import sys\ndef test_it(): assert {loaded} == ['chaos.pytest_plugin']"
    )
    assert run_pytest().status == 0
    assert cases(schedchaos) == {"test_it": ""}


def test_each_verdict_has_its_outcome_and_a_failure_tells_its_story(schedchaos, run_pytest):
    experiments(schedchaos)
    ended = run_pytest("--schedchaos")
    assert cases(schedchaos) == {"good": "", "bad": "failure", "unclear": "error"}
    assert "1 failed, 1 passed, 1 error" in ended.stdout
    assert "server keeps failing to answer for its jobs: HTTP 500" in ended.stdout
    assert "schedchaos replay results/" in ended.stdout


def test_paths_settings_markers_and_seeds_select(schedchaos, run_pytest):
    def selected(*arguments):
        lines = run_pytest("--collect-only", "-q", "--strict-markers", *arguments).stdout
        return [line.partition("::")[2] for line in lines.splitlines() if "::" in line]

    experiments(schedchaos)
    schedchaos.write("plan.json", "{}")  # It alone does not make this folder a stored run.
    seeds = ("--schedchaos-seed=1", "--schedchaos-seed=2")
    assert selected("good.yaml", *seeds) == ["good[1]", "good[2]"]
    schedchaos.write("pytest.ini", "[pytest]\nschedchaos_paths = .\n")
    assert selected("-m", "known-bug") == ["bad"]
    assert selected("-k", "unclear") == ["unclear"]


def test_a_results_folder_that_pytest_takes_for_tests_cannot_hide_the_experiments(
    schedchaos, run_pytest, tmp_path_factory
):
    experiments(schedchaos)
    schedchaos.write("pyproject.toml", "[tool]\npytest.ini_options.schedchaos_paths = '.'\n")
    schedchaos.write("test_it.py", "def test_it(): pass")
    outside = tmp_path_factory.mktemp("results")
    ended = run_pytest("--schedchaos-results", outside)
    assert ended.status == pytest.ExitCode.USAGE_ERROR
    assert f"write --schedchaos-results={outside}" in ended.stderr
    for option in ([f"--schedchaos-results={outside}"], ["--schedchaos-results", "."]):
        assert "4 tests collected" in run_pytest("--collect-only", *option).stdout


def test_the_fixture_drives_a_cluster_with_the_same_checks(schedchaos, run_pytest):
    toy(schedchaos, ["settle"])
    ended = run_pytest(schedchaos.write("test_driven.py", DRIVEN), "-n", "2")
    assert cases(schedchaos) == {
        "test_passes": "",
        "test_fails": "failure",
        "test_asks_for_it_late": "failure",
        "test_own_failure": "failure",
        "test_is_inconclusive": "error",
        "test_has_a_typo": "error",
        "test_has_its_own_failure": "failure",
    }
    assert "did you mean 'server'?" in ended.stdout
    assert schedchaos.leftovers() == []
    raised = [run / "result.json" for run in schedchaos.stored_runs() if "own_failure" in run.name]
    assert ["the test raised AssertionError" in each.read_text() for each in raised] == [True] * 2
    (failed,) = (run for run in schedchaos.stored_runs() if "test_fails" in run.name)
    assert schedchaos("replay", failed, "--json").failed_checks == {"unresponsive"}


def test_stored_runs_come_back_from_a_remote_worker(schedchaos, run_pytest):
    experiments(schedchaos)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    schedchaos.env["PYTHONUNBUFFERED"] = "1"
    worker = schedchaos.start(address, module="execnet.script.socketserver")
    read_until(worker.stdout, "Entering Accept loop")
    remote = f"socket={address}//chdir={schedchaos.folder}"
    ended = run_pytest("--schedchaos", "-k", "bad", "--dist=load", "--tx", remote)
    (run,) = schedchaos.stored_runs()
    assert f"schedchaos replay results/{run.name}" in ended.stdout
    assert "results-" not in (run / "report.html").read_text()
    assert schedchaos("check", run).status == 1


def test_ctrl_c_leaves_nothing_behind(schedchaos, start_pytest):
    toy(schedchaos, [{"sleep": "10m"}])
    schedchaos.write(
        "test_it.py", "def test_it(chaos_cluster): chaos_cluster('target.yaml').sleep(600)"
    )
    process = start_pytest("--schedchaos", "-n", "2", start_new_session=True)
    eventually(lambda: len(schedchaos.processes()) == 2)
    os.killpg(process.pid, signal.SIGINT)
    assert schedchaos.finish(process).status == pytest.ExitCode.INTERRUPTED
    assert (schedchaos.leftovers(), len(schedchaos.stored_runs())) == ([], 2)


@pytest.mark.slow
@pytest.mark.parametrize(("bugs", "failures"), [("", []), ("parked-notify", ["restart-leak"])])
def test_the_ci_experiments_on_two_workers(schedchaos, run_pytest, bugs, failures):
    selection = (ROOT / "experiments/reference", "--schedchaos", "-m", "ci")
    run_pytest(*selection, "-n", "2", f"--schedchaos-set=bugs={bugs}")
    assert len(cases(schedchaos)) == 5
    assert [name for name, outcome in cases(schedchaos).items() if outcome] == failures
