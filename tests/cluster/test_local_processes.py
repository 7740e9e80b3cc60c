"""A local node's processes are paused and killed together, however they hide."""

import os
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from chaos.clock import REAL
from chaos.cluster.choose import make_cluster
from chaos.cluster.lease import Lease
from chaos.cluster.marks import Mark
from chaos.cluster.needs import Needs
from chaos.faults.base import Tools
from chaos.faults.pause import PauseAction
from chaos.spec.bind import build
from chaos.spec.load import bare_scenario
from chaos.spec.steps import Fault
from tests.cluster.listener import Heard
from tests.command import eventually
from tests.systems.toys import toy

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
HIDE_A_JOB = """
import subprocess
script = "sleep 600 & echo $! >job.tmp; mv job.tmp job; %s"
subprocess.Popen(["sh", "-c", script], env={"PATH": "/usr/bin:/bin"}, start_new_session=True)
"""
CHILD, ORPHAN = HIDE_A_JOB % "wait", HIDE_A_JOB % "exit"
# The child opens a pipe that nobody writes to before it execs, so its parent stays in vfork.
IN_VFORK = """
import ctypes, os, threading, time
os.mkfifo("gate")
for _ in range(%d):
    threading.Thread(target=time.sleep, args=[600]).start()
libc, actions = ctypes.CDLL(None), ctypes.create_string_buffer(1024)
libc.posix_spawn_file_actions_init(actions)
libc.posix_spawn_file_actions_addopen(actions, 0, b"gate", os.O_RDONLY, 0)
argv = (ctypes.c_char_p * 2)(b"true", None)
print(os.getpid())
libc.posix_spawnp(ctypes.byref(ctypes.c_int()), b"true", actions, None, argv, None)
print("spawned")
"""


def write_target(schedchaos, prelude):
    schedchaos.write(
        "node.py", f"{prelude}\nimport runpy\nrunpy.run_path('toy.py', {{}}, '__main__')"
    )
    local = {"command": ["${python}", "-S", "node.py", "${port.api}"]}
    nodes = {"server": {"ports": {"api": 8080}, "local": local}}
    return toy(schedchaos, [{"sleep": "1m"}], target={"nodes": nodes})


@pytest.fixture
def start(schedchaos):
    """Starts a node that runs some Python first."""

    def start(prelude):
        write_target(schedchaos, prelude)
        scenario = bare_scenario(str(schedchaos.folder), "one", {})
        cluster, lease, listener = make_cluster("local", scenario, Needs()), Lease(), Heard()
        stack.callback(lease.release)
        stack.callback(cluster.down)
        cluster.up(lease, listener, threading.Event())
        return cluster, listener.heard

    with ExitStack() as stack:
        yield start


@pytest.fixture
def find_job(schedchaos):
    jobs = []

    def find():
        eventually((schedchaos.folder / "job").exists)
        jobs.append(psutil.Process(int((schedchaos.folder / "job").read_text())))
        return jobs[-1]

    yield find
    for job in jobs:
        with suppress(psutil.NoSuchProcess):
            job.kill()


def is_dead(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@on_linux
@pytest.mark.parametrize("prelude", [CHILD, ORPHAN], ids=["child", "orphan"])
@pytest.mark.parametrize("ending", ["kill", "exit", "down"])
def test_a_hidden_job_ends_with_its_node(start, find_job, prelude, ending):
    cluster, heard = start(prelude)
    job = find_job()
    if ending == "down":
        cluster.down()
    elif ending == "kill":
        cluster.kill("server")
        assert ("server", 137) in heard
    else:
        cluster.signal("server", "SIGKILL")
        eventually(lambda: ("server", 137) in heard)
    assert is_dead(job)


def test_without_the_limit_a_kill_still_finds_descendants(start, find_job, monkeypatch):
    monkeypatch.setattr(Mark, "stamp", lambda *_: None)
    cluster, _ = start(CHILD)
    job = find_job()
    cluster.kill("server")
    assert is_dead(job)


@on_linux
def test_a_hidden_job_is_paused_with_its_node(start, find_job):
    cluster, _ = start(ORPHAN)
    job = find_job()
    cluster.pause("server")
    assert job.status() == psutil.STATUS_STOPPED
    cluster.resume("server")
    assert job.status() != psutil.STATUS_STOPPED


@on_linux
def test_the_job_of_another_run_is_spared(start, find_job):
    start(ORPHAN)
    job = find_job()
    other, _ = start("")
    other.kill("server")
    assert job.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_RUNNING)


@on_linux
def test_clean_finds_a_hidden_job_after_the_harness_is_killed(schedchaos, find_job):
    process = schedchaos.start("run", write_target(schedchaos, ORPHAN), "--runtime", "local")
    job = find_job()
    process.kill()
    schedchaos.finish(process)
    assert not is_dead(job)
    schedchaos("clean")
    assert is_dead(job)


@on_linux
@pytest.mark.parametrize("threads", [0, 2])
def test_a_node_in_vfork_is_paused_and_resumed(schedchaos, start, threads):
    cluster, heard = start(IN_VFORK % threads)
    node = psutil.Process(int(eventually(lambda: heard[1:])[0][1]))
    eventually(lambda: node.children() and node.status() == psutil.STATUS_DISK_SLEEP)
    assert cluster.status("server") == "up"
    cluster.pause("server")
    assert cluster.status("server") == "paused"
    others = [psutil.Process(each.id) for each in node.threads() if each.id != node.pid]
    assert [each.status() for each in others] == [psutil.STATUS_STOPPED] * threads
    cluster.resume("server")
    assert cluster.status("server") == "up"
    os.close(os.open(schedchaos.folder / "gate", os.O_WRONLY))
    assert eventually(lambda: ("server", "spawned") in heard)


def test_a_pause_is_undone_whatever_the_status_says(start, find_job):
    cluster, _ = start(CHILD)
    job = find_job()
    step = build(Fault, {"pause": "server"})
    action = PauseAction(
        step, ["server"], [], Tools(cluster, SimpleNamespace(clock=REAL), None, None, set())
    )
    action.apply()
    cluster.signal("server", "SIGCONT")
    assert (cluster.status("server"), job.status()) == ("up", psutil.STATUS_STOPPED)
    action.undo(["server"])
    assert job.status() != psutil.STATUS_STOPPED


def test_other_users_can_reach_the_ledger_and_not_the_nodes_folders(start):
    cluster, _ = start("")
    job, own = (Path(cluster.lookup("server", name)) for name in ("ledger.job", "dir.shared"))
    assert [folder.stat().st_mode & 0o7 for folder in job.parents[:3]] == [0o5, 0o1, 0o1]
    assert own.parent.stat().st_mode & 0o77 == 0
