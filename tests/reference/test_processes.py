"""The nodes as real processes, without the harness."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import minisched
import psutil
import pytest
import requests
from tenacity import Retrying, retry_if_exception_type, retry_if_result, stop_after_delay
from tenacity import wait_fixed as every

HOME = Path(minisched.__file__).parents[1]
MINISCHED = [sys.executable, "-S", "-m", "minisched"]
NODES = ("controller", "backup", "scheduler")


def eventually(condition):
    retry = retry_if_result(lambda met: not met) | retry_if_exception_type(OSError)
    return Retrying(retry=retry, stop=stop_after_delay(20), wait=every(0.05))(condition)


class Cluster:
    def __init__(self, folder):
        with ExitStack() as stack:
            servers = [
                stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(6)
            ]
            ports = [str(server.getsockname()[1]) for server in servers]
        rpc = dict(zip(NODES, ports[:3], strict=True))
        self.api = dict(zip(NODES, ports[3:], strict=True))
        controller = ["controller", "--state", str(folder), "--scheduler", rpc["scheduler"]]
        roles = {
            "controller": [*controller, "--first"],
            "backup": controller,
            "scheduler": ["scheduler", "--controllers", rpc["controller"], rpc["backup"]],
        }
        self.processes = {
            node: subprocess.Popen(
                [*MINISCHED, *role, "--rpc", rpc[node], "--api", self.api[node]],
                cwd=HOME,
                env={"PATH": os.environ["PATH"]},
            )
            for node, role in roles.items()
        }

    def ask(self, node, path, method="GET", **options):
        with requests.Session() as session:
            session.trust_env = False
            url = f"http://127.0.0.1:{self.api[node]}{path}"
            return session.request(method, url, timeout=5, **options)

    def role(self, node):
        return self.ask(node, "/v1/status").json()["role"]

    def submit(self, node, *command):
        return self.ask(node, "/v1/jobs", "POST", json={"name": "j", "command": command}).json()

    def states(self, node):
        return [job["state"] for job in self.ask(node, "/v1/jobs").json().get("jobs", [])]


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    try:
        eventually(lambda: cluster.role("controller") == "primary")
        yield cluster
    finally:
        for process in cluster.processes.values():
            process.kill()
            process.wait()


def test_jobs_finish_across_a_paused_leader_which_then_stands_by(cluster):
    cluster.submit("controller", "true")
    cluster.submit("controller", "false")
    cluster.processes["controller"].send_signal(signal.SIGSTOP)
    eventually(lambda: cluster.states("backup") == ["DONE", "FAILED"])
    cluster.processes["controller"].send_signal(signal.SIGCONT)
    assert cluster.role("controller") == "standby"
    assert cluster.ask("controller", "/v1/jobs").json() == {"error": "standby"}


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 0)])
def test_a_job_does_not_outlive_its_scheduler(cluster, number, status):
    cluster.submit("controller", "sleep", "60")
    scheduler = cluster.processes["scheduler"]
    parent = psutil.Process(scheduler.pid)
    (job,) = eventually(lambda: [child for child in parent.children() if child.name() == "sleep"])
    scheduler.send_signal(number)
    assert scheduler.wait(10) == status
    assert eventually(lambda: not job.is_running() or job.status() == psutil.STATUS_ZOMBIE)


def test_bad_requests_are_refused(cluster):
    def status(method, path, **options):
        return cluster.ask("controller", path, method, **options).status_code

    assert status("POST", "/v1/jobs", json={"name": "j", "command": "true"}) == 400
    assert status("POST", "/v1/jobs", json={"name": "j", "command": ["true"], "limit": 0}) == 400
    assert status("POST", "/v1/jobs", data='{"name": "j", "command": ["true"]}') == 415
    assert status("DELETE", "/v1/jobs/alpha.9") == 404
    assert status("GET", "/nowhere") == 404
    assert cluster.states("controller") == []


def test_an_unknown_defect_stops_the_node_with_a_message():
    command = [*MINISCHED, "scheduler", "--rpc", "0", "--api", "0", "--controllers", "0"]
    done = subprocess.run(
        command, cwd=HOME, env={"BUGS": "agent-exit,typo"}, capture_output=True, timeout=20
    )
    assert done.returncode == 2
    assert b"unknown defect typo" in done.stderr
