"""`check` on the history of a long soak, made up here."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import queues
from benchmarks.programs import schedchaos, write
from chaos.history import events as e
from chaos.plan.planner import make_plan
from chaos.spec.load import load_scenario
from chaos.store.folder import RunFolder

_RATE = 35
"""Jobs a second: a million in eight hours."""


def measure(folder: Path) -> Iterator[str]:
    write(folder, "target.yaml", queues.target(0))
    scenario = load_scenario(folder / write(folder, "soak.yaml", queues.experiment(["settle"])))
    for hours in (0.8, 2.4, 8):
        run = RunFolder(folder, scenario, make_plan(scenario, 0))
        for event in _history(seconds := round(hours * 3600)):
            run.history.append(event)
        run.close()
        used = schedchaos(folder, "check", str(run.path))
        size = (run.path / "history.jsonl.gz").stat().st_size / 1e6
        yield (
            f"{hours} hours, {seconds * _RATE:,} jobs, {size:.0f} MB stored: "
            f"{used.cpu:.1f} s CPU, {used.megabytes:.0f} MB"
        )


def _history(seconds: int) -> Iterator[e.Event]:
    """Each job is submitted, seen running, seen finished and then dropped from the list."""

    def batch(second: int) -> range:
        return range(second * _RATE, (second + 1) * _RATE) if 1 <= second <= seconds else range(0)

    yield from (e.Began(e.FORMAT, "2030-01-01", 0, "local"), e.NodeUp("server0"), e.Ready())
    for now in range(1, seconds + 4):
        for job in batch(now):
            yield e.Asked(job, "submit", "server0", f"chaos-{job}", 1.0, t=now)
            yield e.Answered(job, "accepted", str(job), t=now)
        rows = [e.Row(str(job), "running", name=f"chaos-{job}") for job in batch(now)]
        rows += [e.Row(str(job), "succeeded", name=f"chaos-{job}") for job in batch(now - 1)]
        gone = [f"chaos-{job}" for job in batch(now - 2)]
        yield e.JobsPoll(rows, gone, node="server0", start=now + 0.4, t=now + 0.5)
    yield e.Ended(t=seconds + 4)
