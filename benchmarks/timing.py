"""When faults really land, as the node that they hit measures it."""

import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import queues
from benchmarks.programs import HERE, chaos_toolkit, percentile, schedchaos, write

_VICTIM = str(HERE / "victim.py")
_FAULTS, _GAP = 100, 0.1
_TRIGGERS = 40


def signals(folder: Path, target: dict[str, Any], faults: int) -> str:
    """Adds a victim to the target, signals it in a steady rhythm, and says how late that was."""
    target["nodes"]["victim"] = {"local": {"command": ["${python}", _VICTIM, "record"]}}
    write(folder, "target.yaml", target)
    step = [{"sleep": _GAP}, {"signal": {"nodes": "victim", "name": "USR1"}}]
    steps = [{"repeat": {"times": faults, "steps": step}}]
    schedchaos(folder, "run", write(folder, "faults.yaml", queues.experiment(steps)))
    return _lateness(_victims_log(folder))


def punctuality(folder: Path) -> Iterator[str]:
    yield f"schedchaos: {signals(folder, queues.target(10_000), _FAULTS)}"
    command = [sys.executable, _VICTIM, str(folder / "record")]
    with queues.served(10_000) as url, subprocess.Popen(command, stdout=subprocess.PIPE) as victim:
        (folder / "faults.py").write_text("import os\ndef hit(pid, number): os.kill(pid, number)\n")
        arguments = {"pid": victim.pid, "number": signal.SIGUSR1}
        provider = {"type": "python", "module": "faults", "func": "hit", "arguments": arguments}
        action = {"type": "action", "name": "hit", "provider": provider, "pauses": {"before": _GAP}}
        try:
            file = write(folder, "peer.json", queues.peer_experiment(url, [action] * _FAULTS))
            chaos_toolkit(folder, "run", *queues.CONTINUOUSLY, file)
        finally:
            victim.kill()
        yield f"Chaos Toolkit: {_lateness(victim.communicate()[0].decode())}"


def _lateness(log: str) -> str:
    arrivals = [float(each) for each in re.findall(r"signalled at (\S+)", log)]
    offsets = [at - number * _GAP for number, at in enumerate(arrivals)]
    # No fault comes early, so the plan's origin is set by the most punctual one.
    late = [(offset - min(offsets)) * 1000 for offset in offsets]
    return (
        f"{len(late)} faults, late by {median(late):.1f} ms (median), "
        f"{percentile(late, 0.99):.1f} ms (p99), {late[-1]:.1f} ms (the last)"
    )


def services(commands: dict[str, list[str]]) -> dict[str, Any]:
    """Compose services for the queue's server and for these nodes."""
    base = {"BASE": "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}"}
    build = {"context": str(HERE.parent / "examples/renderfarm"), "network": "host", "args": base}
    service = {"build": build, "volumes": [f"{HERE}:/benchmarks:ro"], "init": True}
    serve = "import queue_server as q; q.serve(80, q.Queue(0), '0.0.0.0')"
    server = service | {"entrypoint": ["python3", "-c", serve], "working_dir": "/benchmarks"}
    return {"server0": server} | {
        name: service | {"entrypoint": command} for name, command in commands.items()
    }


def trigger(folder: Path) -> Iterator[str]:
    stack = services({"victim": ["python3", "/benchmarks/victim.py", "/record"]})
    target = queues.target(0)
    target["compose"] = write(folder, "compose.yaml", {"services": stack})
    target["nodes"]["victim"] = {}
    write(folder, "target.yaml", target)
    for kind in ("kill", "pause"):
        steps: list[Any] = [
            {"signal": {"nodes": "victim", "name": "USR2"}},
            {"wait": {"log": "the moment has come"}},
            {kind: {"nodes": "victim", "for": "400ms"}},
            {"wait": {"log": "waiting"}},
        ]
        whole = queues.experiment([{"repeat": {"times": _TRIGGERS, "steps": steps}}])
        schedchaos(folder, "run", write(folder, "trigger.yaml", whole), "--runtime", "compose")
        lived = [
            float(each) * 1000 for each in re.findall(r"lived on for (\S+)", _victims_log(folder))
        ]
        yield (
            f"{kind}: {len(lived)} triggers, {median(lived):.1f} ms (median), "
            f"{percentile(lived, 0.95):.1f} ms (p95)"
        )


def _victims_log(folder: Path) -> str:
    return max(folder.glob("results/*/logs/victim.log")).read_text()
