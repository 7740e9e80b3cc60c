"""What the relay adds to a round trip with a real Redis, and how much it passes in a second."""

import json
import threading
from collections.abc import Iterator
from pathlib import Path

from benchmarks.stack import Starts
from chaos.cluster.choose import make_cluster
from chaos.cluster.lease import Lease
from chaos.faults.registry import needs_of
from chaos.faults.traps import ANY_MESSAGE
from chaos.spec import bundled
from chaos.spec.load import bare_scenario
from chaos.spec.scenario import Scenario

_CLIENT = Path(__file__).with_name("relay_client.py")
_BUILD = {
    "context": str(bundled.ROOT / "compose/celery"),
    "target": "base",
    "network": "host",
    "args": {
        "BASE": "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}",
        "PACKAGES": "${SCHEDCHAOS_CELERY_IMAGE:-python:3.11-slim-bookworm}",
    },
}
_REDIS, _IDLE = ["redis-server", "--save", "", "--protected-mode", "no"], ["sleep", "600"]
_SERVICES = {
    "redis": {"build": _BUILD, "command": _REDIS},
    "client": {"build": _BUILD, "command": _IDLE, "environment": {"REDIS": "redis:6379"}},
}
_TARGET = {
    "version": 1,
    "compose": "compose.json",
    "ledger": True,
    "nodes": {
        "redis": {
            "ports": {"redis": 6379},
            "local": {"command": [*_REDIS, "--bind", "127.0.0.1", "--port", "${port.redis}"]},
        },
        "client": {"local": {"command": _IDLE, "env": {"REDIS": "${peer.redis.redis}"}}},
    },
    "operations": {"submit": {"nodes": "client", "exec": ["echo", "${job.name}"]}},
}


def measure(folder: Path) -> Iterator[str]:
    """Locally the link's own proxy is there with a relay and without."""
    (folder / "compose.json").write_text(json.dumps({"services": _SERVICES}))
    (folder / "target.yaml").write_text(json.dumps(_TARGET))
    scenario = bare_scenario(str(folder), "relay", {})
    for runtime in ("local", "compose"):
        (bare, bare_rate), (trip, rate) = (_timed(scenario, runtime, relayed=x) for x in (0, 1))
        yield (
            f"{runtime}: a round trip takes {trip * 1e3:.3f} ms, {(trip - bare) * 1e3:.3f} ms more "
            f"than with no relay; {rate / 1e6:.0f} MB/s, against {bare_rate / 1e6:.0f}"
        )


def _timed(scenario: Scenario, runtime: str, *, relayed: int) -> list[float]:
    starts, lease = Starts(0), Lease()
    cluster = make_cluster(runtime, scenario, needs_of([ANY_MESSAGE] * relayed, scenario.target))
    try:
        cluster.up(lease, starts, threading.Event())
        if not all(starts.acquire(timeout=60) for _ in scenario.target.nodes):
            raise TimeoutError("a node did not start")
        python = cluster.lookup("client", "python")
        output = cluster.exec("client", [python, "-"], 120, stdin=_CLIENT.read_text())
    finally:
        cluster.down()
        lease.release()
    return list(map(float, output.stdout.split()))
