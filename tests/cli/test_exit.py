"""The command ends, with its verdict's status, whatever the disk or an adapter does."""

import os
import subprocess
import sys

import pytest

from tests.systems.toys import JOBS, toy

full_disk = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
RUN = ("run", "toy.yaml", "--runtime", "local")
ADAPTER = """
import atexit, pathlib, threading
from concurrent.futures import ThreadPoolExecutor

atexit.register(pathlib.Path("atexit-ran").touch)
pool = ThreadPoolExecutor(1)

def jobs(node):
    print("reading", flush=True)
    pool.submit(int).result()
    return node.http("api", "/jobs")

def leaving_threads(node):
    pool.submit(threading.Event().wait)
    threading.Thread(target=threading.Event().wait, daemon=False).start()
    return node.http("api", "/jobs")
"""


def with_adapter(schedchaos, function, mode="well"):
    jobs = {key: value for key, value in JOBS.items() if key != "http"}
    jobs["adapter"] = f"{schedchaos.write('shop.py', ADAPTER)}:{function}"
    toy(schedchaos, [{"do": mode}], jobs=jobs)


def command(schedchaos, *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE):
    return subprocess.run(
        [sys.executable, "-m", "chaos", *arguments],
        cwd=schedchaos.folder,
        env={key: value for key, value in schedchaos.env.items() if key != "PYTHONUNBUFFERED"},
        stdout=stdout,
        stderr=stderr,
        text=True,
        timeout=90,
    )


@pytest.mark.parametrize("jobs", ["1", "2"], ids=["alone", "in a pool"])
def test_an_adapters_threads_do_not_keep_the_command_alive(schedchaos, jobs):
    with_adapter(schedchaos, "leaving_threads")
    ended = command(schedchaos, *RUN, "--jobs", jobs)
    assert (ended.returncode, "PASS" in ended.stdout) == (0, True)


@full_disk
def test_a_full_disk_keeps_a_violation(schedchaos):
    with_adapter(schedchaos, "jobs", "error")
    reports = ("--junit", "/dev/full", "--markdown", "summary.md")
    with open("/dev/full", "w") as full:
        ended = command(schedchaos, *RUN, *reports, "--fail-fast", stdout=full)
    assert ended.returncode == 1
    assert "warning: cannot write /dev/full: No space" in ended.stderr
    assert "warning: cannot write standard output: No space" in ended.stderr
    assert "unresponsive" in (schedchaos.folder / "summary.md").read_text()
    assert (schedchaos.folder / "atexit-ran").exists()


@full_disk
@pytest.mark.parametrize("jobs", ["1", "2"], ids=["alone", "in a pool"])
def test_a_full_disk_keeps_a_pass_though_an_adapter_prints(schedchaos, jobs):
    with_adapter(schedchaos, "jobs")
    options = ("--json", "--markdown", "/dev/full", "--jobs", jobs)
    with open("/dev/full", "w") as full:
        assert command(schedchaos, *RUN, *options, stdout=full, stderr=full).returncode == 0
        (run,) = schedchaos.stored_runs()
        assert command(schedchaos, "check", run, "--json", stdout=full).returncode == 0


@full_disk
def test_a_command_that_only_prints_fails_with_its_output(schedchaos):
    with open("/dev/full", "w") as full:
        assert command(schedchaos, "list", stdout=full).returncode == 2
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as closed:
        ended = command(schedchaos, "list", stdout=closed)
    assert (ended.returncode, ended.stderr) == (141, "")
