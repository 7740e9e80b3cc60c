"""The long queue as a target for schedchaos, and as a hypothesis for Chaos Toolkit."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tenacity import retry, stop_after_delay, wait_fixed

from benchmarks.programs import HERE

JOBS = {
    "nodes": "servers",
    "http": {"port": "api", "path": "/jobs"},
    "items": "jobs",
    "fields": {"name": "name", "node": "node"},
    "states": {"PEND": "pending", "RUN": "running", "DONE": "succeeded"},
}
CONTINUOUSLY = ["--hypothesis-strategy", "continuously", "--hypothesis-frequency", "1"]
_SERVER = str(HERE / "queue_server.py")


def target(jobs: int, servers: int = 1) -> dict[str, Any]:
    local = {"command": ["${python}", "-S", _SERVER, "${port.api}", str(jobs)]}
    server = {"groups": ["servers"], "ports": {"api": 80}, "local": local}
    return {
        "version": 1,
        "nodes": {f"server{number}": server for number in range(servers)},
        "workload": {"rate": "0/s"},
        "observe": {"leader": "server0", "jobs": JOBS},
        "operations": {"submit": {"http": {"port": "api", "method": "POST"}, "id": "id"}},
    }


def experiment(steps: list[Any]) -> dict[str, Any]:
    return {"version": 1, "target": "target.yaml", "steps": steps}


def peer_experiment(url: str, method: list[Any]) -> dict[str, Any]:
    probe = {"type": "probe", "name": "jobs", "tolerance": 200}
    return {
        "title": "A long queue",
        "description": "Polled all through the method",
        "steady-state-hypothesis": {
            "title": "It answers",
            "probes": [probe | {"provider": {"type": "http", "url": url}}],
        },
        "method": method,
    }


@contextmanager
def served(jobs: int) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with subprocess.Popen([sys.executable, "-S", _SERVER, str(port), str(jobs)]) as server:
        try:
            _await_listening(port)
            yield f"http://127.0.0.1:{port}/jobs"
        finally:
            server.kill()


@retry(stop=stop_after_delay(30), wait=wait_fixed(0.05), reraise=True)
def _await_listening(port: int) -> None:
    socket.create_connection(("127.0.0.1", port)).close()
