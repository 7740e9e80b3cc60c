"""Two echo nodes on either runtime."""

import json
import threading
from contextlib import contextmanager

import pytest
import yaml

from chaos.cluster.base import NoAnswer
from chaos.cluster.choose import make_cluster
from chaos.cluster.http import Request, send
from chaos.cluster.lease import Lease
from chaos.faults.registry import needs_of
from chaos.spec.bind import build
from chaos.spec.load import bare_scenario
from chaos.spec.steps import Fault
from tests.cluster.listener import Heard
from tests.command import eventually
from tests.systems.images import HERE, PYTHON

PEERS = {"a": "b", "b": "a"}
RUNTIMES = ["local", pytest.param("compose", marks=pytest.mark.docker)]


class Pair(Heard):
    """Two nodes that dial each other on request, and what the runtime has said of them."""

    def __init__(self, cluster):
        super().__init__()
        self.cluster = cluster

    def ask(self, node, path, timeout=30):
        request = Request("GET", path, {})
        return json.loads(send(self.cluster.address(node, "api"), request, timeout).body)

    def dial(self, node, size=1, timeout=10):
        return self.ask(node, f"/dial?bytes={size}&timeout={timeout}")

    def works(self):
        try:
            return not any(self.dial(node, timeout=2)["error"] for node in PEERS)
        except NoAnswer:
            return False

    def traffic(self, proxied=False):
        """From a to b, and from b to a."""
        counts = self.cluster.traffic(PEERS.items(), proxied=proxied)
        return counts["a", "b"], counts["b", "a"]

    def slow_dial(self, seconds, size=1):
        """A node's links are proxied from a moment after it has begun to listen."""
        return eventually(lambda: self.dial("a", size)["seconds"] >= seconds)


@contextmanager
def running_pair(runtime, folder, faults=None, others=None):
    """`others` are more nodes, as Compose services that listen on port 80."""
    services = {
        node: PYTHON | {"command": ["/systems/echo.py", "0.0.0.0:80", f"{peer}:80"]}
        for node, peer in PEERS.items()
    }
    services |= others or {}
    script = ["${python}", "-S", str(HERE / "echo.py"), "${port.api}"]
    call = {"http": {"port": "api"}}
    target = {
        "version": 1,
        "compose": "compose.yaml",
        "nodes": {
            node: {"ports": {"api": 80}, "local": {"command": [*script, f"${{peer.{peer}.api}}"]}}
            for node, peer in PEERS.items()
        }
        | {node: {"ports": {"api": 80}} for node in others or ()},
        "ledger": True,
        "observe": {"leader": "a", "jobs": call},
        "operations": {"submit": call | {"id": "id"}},
    }
    (folder / "compose.yaml").write_text(yaml.safe_dump({"services": services}))
    (folder / "target.yaml").write_text(yaml.safe_dump(target))
    scenario = bare_scenario(str(folder), "pair", {})
    if faults is None:
        faults = [{"latency": {"nodes": "a", "delay": 1}}]
        faults += [{"disk-full": {"nodes": "a", "path": "/data"}}] * (runtime == "compose")
    needs = needs_of(build(list[Fault], faults), scenario.target)
    pair, lease = Pair(make_cluster(runtime, scenario, needs)), Lease()
    try:
        pair.cluster.up(lease, pair, threading.Event())
        yield pair
    finally:
        pair.cluster.down()
        lease.release()
