"""The target of the small queue, for both runtimes, written into a test's folder."""

import yaml

from tests.systems.images import HERE, PYTHON

_LOCAL = ["${python}", "-S", str(HERE / "small_queue.py")]
_JOB = ["${job.name}", "${job.runtime}", "${job.exit}"]


def small_queue(schedchaos, steps=None, **changes):
    """Returns the experiment's file if there are `steps`, and else the target's."""
    program = "/systems/small_queue.py"
    services = {
        "broker": PYTHON | {"command": [program, "broker", "80", "/tmp/jobs.json"]},
        "worker": PYTHON | {"command": [program, "worker", "broker:80", "${MODE}"]},
    }
    services["worker"]["environment"] = {"LEDGER_JOB": "/schedchaos/job"}
    broker = [*_LOCAL, "broker", "${port.api}", "${dir.node}/jobs.json"]
    worker = [*_LOCAL, "worker", "${peer.broker.api}", "${params.mode}"]
    env = {"LEDGER_JOB": "${ledger.job}", "BROKER": "${peer.broker.api}"}
    target = {
        "version": 1,
        "name": "small",
        "compose": "compose.yaml",
        "params": {"mode": "safe"},
        "delivery": "at-least-once",
        "ledger": True,
        "linger": "0s",
        "nodes": {
            "broker": {"ports": {"api": 80}, "local": {"command": broker}},
            "worker": {"local": {"command": worker, "env": env}},
        },
        "workload": {"rate": "0/s", "runtime": "200ms"},
        "operations": {
            "submit": {
                "nodes": "broker",
                "http": {"port": "api", "method": "POST", "path": "/jobs", "json": _JOB},
            }
        },
        "checks": {name: {"grace": "4s"} for name in ("stuck-running", "progress")},
    }
    schedchaos.write("compose.yaml", yaml.safe_dump({"services": services}))
    schedchaos.write("target.yaml", yaml.safe_dump(target | changes))
    if steps is None:
        return "target.yaml"
    experiment = {"version": 1, "target": "target.yaml", "steps": steps}
    return schedchaos.write("exact.yaml", yaml.safe_dump(experiment))


SUBMIT_FROM_THE_WORKER = {"submit": {"nodes": "worker", "exec": [*_LOCAL, "submit", *_JOB]}}
