"""Whether faults keep their time beside a flood of logs, and on many nodes at once."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from benchmarks import queues, timing
from benchmarks.programs import HERE, schedchaos, write

_CROWD = 40
_NAPS = """
import time
while True:
    before = time.monotonic()
    time.sleep(0.02)
    if (gap := time.monotonic() - before) > 0.5:
        print("stood still for", gap, flush=True)
"""


def flood(folder: Path) -> Iterator[str]:
    record, target = folder / "flood", queues.target(0)
    command = ["${python}", "-S", str(HERE / "flooder.py"), str(record)]
    target["nodes"]["flooder"] = {"local": {"command": command}}
    write(folder, "target.yaml", target)
    hunt = ["hunt", "target.yaml", "--runtime=local", "--jobs=1", "--duration=90s", "--seed=1"]
    megabytes = _memory_by_second(folder, hunt)
    yield (
        f"a hunt: {_as_written(record)}; the harness had "
        f"{max(megabytes[10:25]):.0f} MB early on, and {max(megabytes[25:]):.0f} MB at most later"
    )
    record.unlink()
    lateness = timing.signals(folder, target, faults=600)
    yield f"a run: {_as_written(record)}; {lateness}"


def _as_written(record: Path) -> str:
    seconds = [list(map(float, line.split())) for line in record.read_text().splitlines()]
    rate, wait = median(each[0] for each in seconds), max(each[1] for each in seconds)
    return f"{len(seconds)} s at {rate:.1f} MB/s, no write held over {wait * 1000:.0f} ms"


def _memory_by_second(folder: Path, arguments: list[str]) -> list[float]:
    """Of the command and its own workers, without the nodes."""
    sizes = []
    command = [sys.executable, "-m", "chaos", *arguments]
    with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children()]
                ours = [each for each in family if "SCHEDCHAOS_RUN" not in each.environ()]
                sizes.append(sum(each.memory_info().rss for each in ours) / 1e6)
            time.sleep(1)
    return sizes


def crowd(folder: Path) -> Iterator[str]:
    names = [f"idler{number}" for number in range(_CROWD)]
    target = queues.target(0)
    idler = {"groups": ["idlers"], "local": {"command": ["${python}", "-S", "-c", _NAPS]}}
    target["nodes"] |= dict.fromkeys(names, idler)
    services = timing.services({name: ["python3", "-S", "-c", _NAPS] for name in names})
    target["compose"] = write(folder, "compose.yaml", {"services": services})
    write(folder, "target.yaml", target)
    steps: list[Any] = [{"sleep": 3}, {"pause": {"nodes": "idlers", "for": 2}}, {"sleep": 1}]
    file = write(folder, "crowd.yaml", queues.experiment(steps) | {"linger": 0})
    for runtime in ("local", "compose"):
        said = schedchaos(folder, "run", file, "--runtime", runtime).output
        logs = "".join(map(Path.read_text, max(folder.glob("results/2*")).glob("logs/idler*")))
        gaps = [float(each) for each in re.findall(r"stood still for (\S+)", logs)]
        overrun = re.search(r"took \S+ from start to undo", said)
        yield (
            f"{runtime}: {len(gaps)} nodes stood still for {min(gaps):.2f} to {max(gaps):.2f} s; "
            f"the summary says {repr(overrun[0]) if overrun else 'nothing of it'}"
        )
