"""The library that sets a node's time, call by call, and under other languages."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from chaos.cluster.local.clocks import ClockSite, why_no_clocks

pytestmark = pytest.mark.skipif(bool(why_no_clocks()), reason=why_no_clocks())
SOURCE = Path(__file__).with_name("calls.c")
SPEED, SPAN, AGE, OFFSET = 20, 20, 1000, -7200
"""At this speed a wait that was not converted takes 400 of the node's seconds."""


class Node:
    """Its clock has been fast for a long while, so it is hours from the true one."""

    def __init__(self, folder):
        self._site, self.anchor = ClockSite(folder / "clocks", list), time.time() - AGE
        self._site.control(["create", str(SPEED), str(self.anchor), self._site.folder("node")])

    def shift(self, seconds):
        self._site.control(["shift", str(seconds), self._site.folder("node")])

    def now(self):
        return self.anchor + (time.time() - self.anchor) * SPEED

    def run(self, *command):
        env = os.environ | self._site.environment("node", "")
        return subprocess.run(
            command, env=env, check=True, stdout=subprocess.PIPE, text=True, timeout=120
        ).stdout

    def times(self, *command):
        lines = self.run(*command).splitlines()
        return {name: float(value) for name, value in map(str.split, lines)}


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    return Node(tmp_path_factory.mktemp("node"))


@pytest.fixture(scope="module", params=["cc", "musl-gcc"])
def calls(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("calls") / "calls"
    subprocess.run([installed(request.param), "-pthread", "-o", program, SOURCE], check=True)
    return program


def outside(times, low, high):
    assert times
    return {name: value for name, value in times.items() if not low <= value <= high}


@pytest.mark.parametrize("offset", [0, OFFSET, -OFFSET])
def test_every_wait_lasts_its_span_on_the_node_s_clock(node, calls, offset):
    node.shift(offset)
    waited = node.times(calls, "waits")
    portable = SOURCE.read_text().partition("#ifdef __GLIBC__")[0]
    assert set(re.findall(r'WAITS\("(.*?)"', portable)) <= waited.keys()
    assert outside(waited, SPAN - 0.1, SPAN * SPEED / 2) == {}


def test_a_timer_reads_back_in_the_node_s_seconds(node, calls):
    assert outside(node.times(calls, "spans"), 2 * SPAN / SPEED, SPAN + 0.1) == {}


def test_every_wall_clock_is_fast_and_shifted(node, calls):
    node.shift(OFFSET)
    before, times = node.now(), node.times(calls, "clocks")
    assert outside(times, before + OFFSET - 2, node.now() + OFFSET) == {}


def test_files_agree_with_the_clock(node, calls, tmp_path):
    node.shift(0)
    before, times = node.now(), node.times(calls, "files", tmp_path / "file")
    assert outside(times, before - 2, node.now()) == {}


def test_a_file_from_before_the_run_keeps_its_time(node, tmp_path):
    os.utime(tmp_path, (1_500_000_000, 1_500_000_000))
    assert node.run("stat", "-c", "%Y", tmp_path) == "1500000000\n"


PYTHON = """
import asyncio, threading, time
def timed(name, wait):
    began = time.time()
    wait(20)
    print(name, time.time() - began)
timed("sleep", time.sleep)
timed("event", threading.Event().wait)
timed("asyncio", lambda seconds: asyncio.run(asyncio.sleep(seconds)))
"""
JAVASCRIPT = """
const began = Date.now();
Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20000);
const between = Date.now();
console.log("atomics", (between - began) / 1000);
setImmediate(() => setTimeout(() => console.log("timer", (Date.now() - between) / 1000), 20000));
"""
JAVA = pytest.param(("java", SOURCE.with_name("Waits.java")), marks=pytest.mark.long)


@pytest.mark.parametrize(
    "command", [(sys.executable, "-c", PYTHON), ("node", "-e", JAVASCRIPT), JAVA]
)
def test_other_languages_wait_by_the_node_s_clock(node, command):
    node.shift(OFFSET)
    assert outside(node.times(installed(command[0]), *command[1:]), 19, SPAN * SPEED / 2) == {}


def test_an_allocator_that_reads_the_time_as_it_starts_does_not_hang(node):
    assert "malloc=jemalloc" in node.run(installed("redis-server"), "--version")
