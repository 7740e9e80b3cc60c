"""Judging one big workflow, on a history that is made up here."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from benchmarks import queues
from benchmarks.programs import write
from chaos.checks.judging.judge import Judge
from chaos.history import events as e
from chaos.spec.load import load_scenario

_PARENT, _SLOTS, _WIDTH = "chaos-1", 10, 10
_SHAPES: dict[str, Callable[[int], range]] = {
    "a chain": lambda task: range(max(task - 1, 0), task),
    "layers of ten": lambda task: range(max(task // _WIDTH - 1, 0) * _WIDTH, task - task % _WIDTH),
    "one, then all the rest": lambda task: range(min(task, 1)),
}
"""The tasks that each task depends on."""


def measure(folder: Path) -> Iterator[str]:
    for shape, after in _SHAPES.items():
        sizes = {size: _seconds(folder, size, after) for size in (250, 1000, 4000)}
        each = (f"{size:,} tasks {seconds * 1000:.0f} ms" for size, seconds in sizes.items())
        yield f"{shape}: {', '.join(each)}"


def _seconds(folder: Path, size: int, after: Callable[[int], range]) -> float:
    """The least of three tries."""
    children = {str(task): {"after": list(map(str, after(task)))} for task in range(size)}
    kinds = {"ledger": True, "kinds": {"flow": {"children": children}}}
    write(folder, "target.yaml", queues.target(0) | kinds)
    scenario = load_scenario(folder / write(folder, "flow.yaml", queues.experiment(["settle"])))
    times = []
    for _ in range(3):
        history, began, judge = list(_history(size, after)), time.process_time(), Judge(scenario)
        for event in history:
            judge.feed(event)
        result = judge.result()
        times.append(time.process_time() - began)
        if result.verdict != "pass" or result.checks["order"].status != "pass":
            raise SystemExit(f"the workflow did not pass: {result.findings or result.doubts}")
    return min(times)


def _history(size: int, after: Callable[[int], range]) -> Iterator[e.Event]:
    """All tasks are listed from the start. Each second, those that ran end and free ones start."""
    yield from (e.Began(e.FORMAT, "2030-01-01", 0, "local"), e.NodeUp("server0"), e.Ready())
    yield e.Asked(1, "submit", "server0", _PARENT, 1.0, kind="flow", t=0.1)
    yield e.Answered(1, "accepted", t=0.1)
    yield e.JobsPoll(_rows(range(size), "pending"), node="server0", start=0.2, t=0.3)
    now, running = 1, range(0)
    while running.start < size:
        first = running.stop
        slots = range(first, min(first + _SLOTS, size))
        free = range(first, first + sum(after(task).stop <= first for task in slots))
        entries = [*_entries("end", running, now), *_entries("start", free, now + 0.1)]
        yield e.LedgerPoll(entries=entries, start=now + 0.2, t=now + 0.3)
        rows = _rows(running, "succeeded") + _rows(free, "running")
        yield e.JobsPoll(rows, node="server0", start=now + 0.4, t=now + 0.5)
        now, running = now + 1, free
    yield e.Ended(t=now)


def _rows(tasks: range, state: str) -> list[e.Row]:
    return [e.Row(str(task), state, name=_PARENT, child=str(task)) for task in tasks]


def _entries(kind: Literal["start", "end"], tasks: range, at: float) -> list[e.Entry]:
    return [e.Entry(kind, e.child_key(_PARENT, str(x)), str(x), "server0", at) for x in tasks]
