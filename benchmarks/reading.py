"""One poll of a long queue, from its bytes to the checks, beside json.loads on the same bytes."""

import json
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import queues
from benchmarks.programs import write
from benchmarks.queue_server import Queue
from chaos.checks.judging.judge import Judge
from chaos.history import events as e
from chaos.observe.answer import Answer
from chaos.observe.jobs import JobsReader
from chaos.run.interruption import keep_time_well
from chaos.spec.load import bare_scenario
from chaos.spec.scenario import Scenario


class _Pipeline:
    def __init__(self, scenario: Scenario) -> None:
        self._reader, self._judge = JobsReader(), Judge(scenario)
        (self._entry,) = scenario.target.observe.entries("jobs")
        self._judge.feed(e.NodeUp("server0"))
        self._judge.feed(e.Ready())

    def poll(self, body: bytes) -> None:
        poll = self._reader.read([(self._entry, Answer("ok", [body]))])
        poll.node, poll.start = "server0", self._judge.state.now
        poll.t = poll.start + 1
        self._judge.feed(poll)


def measure(folder: Path) -> Iterator[str]:
    keep_time_well()
    write(folder, "target.yaml", queues.target(0))
    scenario = bare_scenario(str(folder), "reading", {})
    for jobs, with_clocks in ((10_000, False), (100_000, False), (100_000, True)):
        queue, pipeline, pairs = Queue(jobs), _Pipeline(scenario), []
        first = _cpu(pipeline.poll, queue.body([]))
        for _ in range(9):
            queue.advance()
            body = queue.body_with_clocks() if with_clocks else queue.body([])
            pairs.append((_cpu(pipeline.poll, body), _cpu(json.loads, body)))
        ours, plain = map(median, zip(*pairs, strict=True))
        yield (
            f"{jobs:,} jobs{' with running clocks' * with_clocks} ({len(body) / 1e6:.1f} MB): "
            f"{ours:.1f} ms a poll, "
            f"json.loads {plain:.1f} ms: {ours / plain:.2f} of its time; "
            f"the first poll {first:.0f} ms; {_megabytes_held(scenario, body):.0f} MB held"
        )


def _cpu(work: Callable[[bytes], Any], body: bytes) -> float:
    began = time.process_time()
    work(body)
    return (time.process_time() - began) * 1000


def _megabytes_held(scenario: Scenario, body: bytes) -> float:
    tracemalloc.start()
    pipeline = _Pipeline(scenario)
    pipeline.poll(body)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held / 1e6
