"""Starting and removing the reference stack, beside Compose doing so for its three nodes alone."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from chaos.cluster.base import ServiceExit
from chaos.cluster.choose import make_cluster
from chaos.cluster.compose.engine import Engine
from chaos.cluster.lease import Lease
from chaos.faults.registry import needs_of
from chaos.spec.load import bare_scenario
from chaos.spec.scenario import Scenario


class Starts(threading.Semaphore):
    def started(self, node: str) -> None:
        self.release()

    def exited(self, node: str, status: int | None) -> None: ...
    def logged(self, node: str, lines: list[str]) -> None: ...
    def service_exited(self, exit: ServiceExit) -> None: ...
    def service_started(self, name: str) -> None: ...
    def service_logged(self, name: str, text: str) -> None: ...
    def doubted(self, why: str) -> None: ...
    def abort(self, why: str) -> None: ...


def measure(folder: Path) -> Iterator[str]:
    scenario = bare_scenario("reference", "stack", {})
    # The first of each builds the images.
    pairs = [(_ours(scenario), _bare(scenario)) for _ in range(6)][1:]
    ours, bare = map(median, zip(*pairs, strict=True))
    yield f"schedchaos {ours:.2f} s, bare Compose {bare:.2f} s: {ours / bare:.2f} times"


def _ours(scenario: Scenario) -> float:
    began, starts, lease = time.perf_counter(), Starts(0), Lease()
    cluster = make_cluster("compose", scenario, needs_of([], scenario.target))
    try:
        cluster.up(lease, starts, threading.Event())
        if not all(starts.acquire(timeout=60) for _ in scenario.target.nodes):
            raise TimeoutError("a node did not start")
    finally:
        cluster.down()
        lease.release()
    return time.perf_counter() - began


def _bare(scenario: Scenario) -> float:
    file = str(scenario.folder / scenario.target.compose[0])
    project = ["--file", file, "-p", f"bench-{os.getpid()}"]
    with closing(Engine()) as engine:
        env, began = engine.environment(), time.perf_counter()
        try:
            engine.compose([*project, "up", "--detach"], env)
        finally:
            engine.compose([*project, "down", "--volumes"], env)
    return time.perf_counter() - began
