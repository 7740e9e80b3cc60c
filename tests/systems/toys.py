"""Targets and experiments for the toy scheduler, written into a test's folder."""

import shutil
from pathlib import Path

import yaml

JOBS = {
    "http": {"port": "api", "path": "/jobs"},
    "items": "jobs",
    "fields": {"name": "name"},
    "states": {"RUN": "running", "DONE": "succeeded"},
    "every": "100ms",
    "timeout": "2s",
}
SUBMIT = {
    "http": {
        "port": "api",
        "method": "POST",
        "path": "/jobs",
        "json": {"name": "${job.name}", "seconds": "${job.seconds}"},
    },
    "id": "id",
}
MODES = [
    *("well", "refuse", "error", "hang", "renamed", "moved", "unmapped", "stuck"),
    *("drip", "endless", "huge", "cut", "circle"),
]


def toy(schedchaos, steps, *, jobs=None, submit=None, env=None, target=None, **experiment):
    """Writes target.yaml and toy.yaml. The step `do: MODE` makes the toy misbehave."""
    shutil.copy(Path(__file__).with_name("toy.py"), schedchaos.folder)
    local = {"command": ["${python}", "-S", "toy.py", "${port.api}"], "env": env or {}}
    switches = {
        mode: {"http": {"port": "api", "method": "POST", "path": f"/mode/{mode}"}} for mode in MODES
    }
    graces = ("stuck-running", "lost-job", "progress", "unresponsive")
    whole = {
        "version": 1,
        "name": "toy",
        "nodes": {"server": {"ports": {"api": 8080}, "local": local}},
        "workload": {"rate": "5/s", "runtime": "200ms"},
        "observe": {"jobs": jobs or JOBS},
        "operations": {"submit": submit or SUBMIT, **switches},
        "checks": {name: {"grace": "2s"} for name in graces},
    }
    schedchaos.write("target.yaml", yaml.safe_dump(whole | (target or {})))
    text = yaml.safe_dump({"version": 1, "target": "target.yaml", "steps": steps} | experiment)
    return schedchaos.write("toy.yaml", text)
