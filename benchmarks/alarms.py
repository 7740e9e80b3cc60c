"""Over 100 seeded runs of the correct reference cluster, a third with every core kept busy."""

import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.programs import schedchaos
from chaos.spec import bundled

_ALL = [
    name
    for name, path in bundled.experiments().items()
    if path.parent.name == "reference" and name != "nightly"
]
# What to run, its first seed, and whether the cores are kept busy.
_BATCHES = [
    ([*_ALL, "--repeat=2", "--jobs=3", "--runtime=local"], 100, False),
    (["nightly", "--duration=20s", "--repeat=12", "--jobs=3", "--runtime=local"], 200, False),
    (["--tag=ci", "--repeat=1", "--jobs=2", "--runtime=compose"], 300, False),
    ([*_ALL, "--repeat=1", "--jobs=3", "--runtime=local"], 400, True),
    (["nightly", "--duration=20s", "--repeat=6", "--jobs=3", "--runtime=local"], 500, True),
]


def measure(folder: Path) -> Iterator[str]:
    total = Counter[str]()
    for arguments, seed, busy in _BATCHES:
        with ExitStack() as stack:
            for _ in range((os.cpu_count() or 1) * busy):
                spinner = subprocess.Popen([sys.executable, "-c", "while True: pass"])
                stack.enter_context(spinner)
                stack.callback(spinner.kill)
            options = (f"--seed={seed}", "--json", f"--results={Path('results').resolve()}")
            used = schedchaos(folder, "run", *arguments, *options, statuses=(0, 1, 3))
        results = [json.loads(line) for line in used.output.splitlines()]
        total += (verdicts := Counter(result["verdict"] for result in results))
        yield f"seeds from {seed}, {arguments[-1]}{', busy' * busy}: {dict(verdicts)}"
        for result in (each for each in results if each["verdict"] != "pass"):
            reasons = [finding["signature"] for finding in result["findings"]] + result["doubts"]
            yield f"  {result['path']}: {'; '.join(reasons)}"
    yield f"{total.total()} runs: {dict(total)}"
