"""Finding a node's processes where no environment can be read, with a stand-in for macOS."""

import os
import subprocess
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import psutil
import pytest

from chaos.cluster import marks, process_table
from chaos.cluster.local.runtime import LocalCluster
from chaos.cluster.marks import Mark
from chaos.cluster.needs import Needs
from chaos.spec.load import bare_scenario
from chaos.spec.problems import BadInput

TARGET = """
version: 1
nodes: {server: {local: {command: [server]}}}
observe:
  jobs: {exec: [list]}
  tasks: {proc: server}
operations: {submit: {exec: [submit], id: id}}
"""


@pytest.fixture(autouse=True)
def macos(monkeypatch):
    def environ(_):
        raise SystemError("returned a result with an exception set")

    for module in (marks, process_table):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(psutil.Process, "environ", environ)


@pytest.fixture
def family():
    """A shell in a session of its own that ends with its input, and its child."""

    def end(process):
        with suppress(psutil.NoSuchProcess):
            process.kill()

    def start(child):
        shell = subprocess.Popen(
            ["sh", "-c", f"{child} -c 'echo $$; exec sleep 600' & read line"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        stack.enter_context(shell)
        job = psutil.Process(int(shell.stdout.readline()))
        stack.callback(end, job)
        return shell, job

    with ExitStack() as stack:
        yield start


def orphan(shell):
    shell.stdin.close()
    shell.wait()


def test_an_orphan_is_found_by_its_session(family):
    shell, job = family("sh")
    mark = Mark("run", "node")
    mark.claim_session(shell.pid)
    orphan(shell)
    assert mark.processes() == [job]
    assert Mark("run", "other").processes() == []


@pytest.mark.skipif(not psutil.LINUX, reason="needs the setsid command")
def test_an_orphan_that_left_the_session_is_remembered(family):
    shell, job = family("setsid sh")
    mark = Mark("run", "node")
    mark.claim_session(shell.pid)
    assert {each.pid for each in mark.processes()} == {shell.pid, job.pid}
    orphan(shell)
    assert mark.processes() == [job]


def test_a_session_that_has_ended_does_not_claim_the_next_with_its_number(monkeypatch):
    mark, unused = Mark("run", "node"), 1 << 30
    mark.claim_session(unused)
    assert mark.processes() == []
    monkeypatch.setattr(os, "getsid", lambda _: unused)
    assert mark.processes() == []


def test_threads_are_refused_without_root(tmp_path, monkeypatch):
    (tmp_path / "target.yaml").write_text(TARGET)
    monkeypatch.setattr(psutil, "MACOS", True)
    monkeypatch.setattr(os, "geteuid", lambda: 501)
    with pytest.raises(BadInput, match="only root can read threads"):
        LocalCluster(bare_scenario(str(tmp_path), "one", {}), Needs())
