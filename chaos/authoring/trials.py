"""The steps with which `doctor` tries each kind of fault on the cluster of compose/doctor."""

from typing import Any, NamedTuple

from chaos.spec.bind import build
from chaos.spec.steps import Step


class FaultTrial(NamedTuple):
    subject: str
    steps: list[Step]
    speed: int = 1


def _trial(subject: str, *steps: Any) -> FaultTrial:
    return FaultTrial(subject, build(list[Step], list(steps)))


def _fault(kind: str, node: str, **keys: Any) -> dict[str, Any]:
    return {kind: {"nodes": node, "for": "500ms", **keys}}


def _plain(kind: str, node: str = "server", **keys: Any) -> FaultTrial:
    return _trial(kind, _fault(kind, node, **keys))


_HOLD = {"timeout": "10s"}
TRIALS = [
    _plain("latency", delay="100ms"),
    _plain("bandwidth", rate="100KB/s"),
    _plain("loss", share="80%"),
    _trial("partition", *(_fault("partition", "server", mode=x) for x in ("drop", "reset"))),
    _trial("held messages", {"wait": {"reply": "GET /ping", **_HOLD}}, "disconnect"),
    _trial("held syncs", {"wait": {"sync": "after", "nodes": "server", **_HOLD}}),
    _plain("disk-slow", delay="50ms"),
    _plain("disk-error"),
    _plain("disk-full", path="/data"),
    _plain("throttle", cpus=0.5),
    _plain("clock", offset="+1h"),
    _trial("process faults", *(_fault(x, "client", process="sleep") for x in ("pause", "kill"))),
    _trial("exec", {"exec": {"nodes": "client", "command": ["true"]}}),
    _trial("signal", {"signal": {"nodes": "client", "name": "CONT"}}),
    _plain("pause", "client"),
    *(_plain(kind, "client", timeout="500ms") for kind in ("stop", "restart")),
    _plain("kill", "client"),
    FaultTrial("speed", [], speed=5),
]
HOSTNAMES = _trial(
    "hostnames", {"exec": {"nodes": "server", "command": ["sh", "-c", "uname -n | grep -x server"]}}
)
"""This trial is for Compose alone, whose nodes get their names from their sidecars."""
