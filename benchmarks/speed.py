"""What `--speed 5` gains on real systems, and whether it hides or invents bugs."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.programs import schedchaos
from chaos.spec import bundled

_FAST = "--speed=5"
_CORRECT = {
    "reference": ["smoke", "leader-failover", "worker-rejoins", "paused-leader", "workflow-order"],
    "slurm": ["slurm-smoke", "slurm-failover"],
    "celery": ["celery-smoke"],
}
_RUNS_EACH = 10


def gain(folder: Path) -> Iterator[str]:
    def seconds(speed: int, seed: int) -> float:
        options = f"--speed={speed}", f"--seed={seed}"
        return schedchaos(folder, "run", "slurm-failover", *options).seconds

    seconds(5, 0)  # It builds the images.
    pairs = [(seconds(1, seed), seconds(5, seed)) for seed in range(1, 6)]
    slow, fast = map(median, zip(*pairs, strict=True))
    share = median(fast / slow for slow, fast in pairs)
    yield f"slurm-failover: {slow:.0f} s, and {fast:.0f} s at speed 5: {share:.2f} of it"


def known_bugs(folder: Path) -> Iterator[str]:
    names = [name for name in bundled.experiments() if name.startswith(("slurm-", "htcondor-"))]
    for result in _results(folder, *names, "--tag=known-bug"):
        yield f"{result['experiment']}: {'as expected' if result['expected'] else 'MISSED'}"


def false_alarms(folder: Path) -> Iterator[str]:
    for system, names in _CORRECT.items():
        results = _results(folder, *names, f"--repeat={_RUNS_EACH // len(names)}")
        yield f"{system}: {dict(Counter(result['verdict'] for result in results))}"
        for result in (each for each in results if each["verdict"] != "pass"):
            reasons = [finding["signature"] for finding in result["findings"]] + result["doubts"]
            yield f"  {result['path']}: {'; '.join(reasons)}"


def _results(folder: Path, *arguments: str) -> list[Any]:
    options = _FAST, "--runtime=compose", "--seed=1", f"--results={Path('results').resolve()}"
    used = schedchaos(folder, "run", *arguments, *options, "--json", statuses=(0, 1, 3))
    return [json.loads(line) for line in used.output.splitlines()]
