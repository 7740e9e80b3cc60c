"""Stored runs of the reference target, made from invented events."""

from pathlib import Path

from chaos.history import events as e
from chaos.plan.planner import make_plan
from chaos.spec.load import load_scenario
from chaos.store.folder import RunFolder
from chaos.store.stored import StoredRun

NODES = ("controller", "backup", "scheduler")
DATE = "2026-03-01T02:00:00+00:00"
EXPERIMENT = """\
version: 1
name: requeue
description: A scheduler that was cut off must adopt the requeue.
target: reference
steps:
  - sleep: 1s
  - partition: {nodes: scheduler, for: 1s..3s}
"""
HOSTILE = [
    "</script><script>window.hacked=1</script>",
    '"><img src=x onerror="window.hacked=1">',
    "]]><!--",
    "\x1b[31mred\x00",
    "[bold]a|b[/bold] [link](x) ```",
    "\udcff",
    "\n::error::forged\r%0A",
]
STORABLE = " ".join(HOSTILE).replace("\udcff", "\ufffd")


def store(folder: Path, events, *, experiment=EXPERIMENT, logs=(), seed=7):
    """Returns the run and its result."""
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "experiment-source.yaml"
    file.write_text(experiment)
    scenario = load_scenario(file)
    written = RunFolder(folder, scenario, make_plan(scenario, seed))
    for event in events:
        written.history.append(event)
    for t, node, line in logs:
        written.logs[node].write(t, line)
    written.close()
    run = StoredRun(written.path)
    result = run.judge()
    written.write_result(result)
    return run, result


def requeue(*, stuck=False, doubt="", date=DATE, raw="RUN", ids=("17",)):
    """The scheduler is cut off from 2s to 4s, and its jobs are requeued meanwhile."""

    def rows(state, raw):
        return [e.Row(each, state, raw, node="scheduler") for each in ids]

    changes = {
        (1.0, "controller"): rows("running", "RUN"),
        (1.0, "scheduler"): rows("running", raw),
        (3.0, "controller"): rows("pending", "PEND"),
        (4.5, "scheduler"): [] if stuck else rows("pending", "PEND"),
    }
    step = {"partition": {"nodes": "scheduler", "for": "2s"}}
    yield e.Began(e.FORMAT, date, 7, "local", {"schedchaos": "0.1.0"})
    yield from (e.NodeUp(node) for node in NODES)
    yield e.Ready()
    for t in (tick / 2 for tick in range(1, 21)):
        if t == 2:
            yield e.StepBegan("partition: scheduler", t=t)
            yield e.FaultBegan(1, "partition", "cut", ["scheduler"], [*NODES[:2]], step, t=t)
            yield e.FaultProven(1, True, t=t)
        if t == 4:
            yield e.FaultEnded(1, ["scheduler"], t=t)
        yield e.LeaderPoll(node="controller", leads=True, start=t, t=t)
        for node in ("controller", "scheduler"):
            if node == "scheduler" and 2.5 <= t < 4:
                yield e.JobsPoll(node=node, outcome="failed", error="timed out", start=t, t=t)
            else:
                yield e.JobsPoll(node=node, rows=changes.get((t, node), []), start=t, t=t)
            groups = {"agent": {"wait": 3}}
            yield e.TasksPoll(node=node, groups=groups, start=t, t=t)
            yield e.UsagePoll(node=node, values={"memory": (20 + t) * 2**20}, start=t, t=t)
    if doubt:
        yield e.Doubted(doubt, t=10)
    yield e.Ended(t=10)


def passing(folder, **options):
    return store(folder, requeue(), **options)


def failing(folder, **options):
    logs = [(1.0, "scheduler", "job 17 started"), (4.2, "scheduler", "refused to drop job 17")]
    return store(folder, requeue(stuck=True), logs=logs, **options)


def inconclusive(folder, **options):
    return store(folder, requeue(doubt="a wait timed out"), **options)


def hostile(folder):
    """A failure with dangerous text wherever the system under test or a user can put some."""
    logs = [(4.0, "scheduler", f"job 17 {text}") for text in HOSTILE[:-1]]
    run, result = store(folder, requeue(stuck=True, raw=STORABLE, doubt=STORABLE), logs=logs)
    everything = " ".join(HOSTILE)
    result.experiment, result.params, result.versions = (
        everything,
        {"a": everything},
        {"b": everything},
    )
    result.faults[0].others = [everything]
    for finding in result.findings:
        finding.signature += everything
        finding.evidence["stack"] = everything
    return run, result
