"""This times what `run`, `check` and `report` cost, on one small run and on a thousand."""

import json
import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.programs import schedchaos

_RUNS, _VARIANTS, _NIGHTS = 1000, 20, 10
_KINDS = ("smoke",), ("requeue-while-disconnected", "--set=bugs=stale-resync")


def measure(folder: Path) -> Iterator[str]:
    runs = []
    for words in _KINDS:
        options = "--runtime=local", "--seed=1", "--json"
        used = schedchaos(folder, "run", *words, *options, statuses=(0, 1))
        result = json.loads(used.output)
        runs.append(run := folder / result["path"])
        checked = schedchaos(folder, "check", str(run), statuses=(0, 1))
        yield (
            f"{words[0]}: run {used.seconds - result['seconds']:.2f} s beyond its cluster's "
            f"{result['seconds']:.1f} s; check {checked.seconds:.2f} s; "
            f"report {schedchaos(folder, 'report', str(run)).seconds:.2f} s"
        )
    for title, variants in ("no variants", 0), (f"{_VARIANTS} variants", _VARIANTS):
        many = _copies(runs, folder / title, variants)
        used = schedchaos(folder, "report", str(many))
        size = (many / "index.html").stat().st_size / 1e6
        yield f"the index of {_RUNS:,} runs, {title}: {used.seconds:.1f} s, {size:.1f} MB"
    for report in many.glob("*/report.html"):
        report.unlink()
    used = schedchaos(folder, "report", str(many))
    yield f"the same, with every report to write: {used.seconds:.1f} s"


def _copies(runs: list[Path], folder: Path, variants: int) -> Path:
    for number in range(_RUNS):
        copy = shutil.copytree(runs[number % len(runs)], folder / str(number))
        result = json.loads((copy / "result.json").read_text())
        date = datetime.fromisoformat(result["date"]) - timedelta(days=number * _NIGHTS // _RUNS)
        result |= {"seed": number, "date": date.isoformat()}
        if variants:
            result["variant"] = f"variant {number // len(runs) % variants}"
        (copy / "result.json").write_text(json.dumps(result))
    return folder
