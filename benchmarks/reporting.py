"""Writing and opening the report of eight hours: a real soak with findings, laid end to end."""

import json
import math
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from benchmarks.programs import schedchaos
from chaos.history import events as e
from chaos.store.folder import RunFolder
from chaos.store.stored import StoredRun

_HOURS = 8
_SOAK = ("--runtime=local", "--duration=90s", "--seed=5", "--set=bugs=stale-resync,wrong-scheduler")
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def measure(folder: Path) -> Iterator[str]:
    used = schedchaos(folder, "run", "nightly", *_SOAK, "--json", statuses=(1,))
    run = _lengthened(StoredRun(folder / json.loads(used.output)["path"]), folder)
    result, used = run.result(), schedchaos(folder, "report", str(run.path))
    page = run.path / "report.html"
    yield (
        f"{result.seconds / 3600:.1f} hours, {sum(1 for _ in run.events()):,} events, "
        f"{sum(1 for _ in run.log_lines()):,} log lines, {len(result.faults):,} faults, "
        f"{len(result.findings)} findings"
    )
    yield f"written in {used.seconds:.1f} s with {used.megabytes:.0f} MB"
    yield f"{page.stat().st_size / 1e6:.1f} MB, open in {_seconds_to_open(page):.2f} s"


def _lengthened(short: StoredRun, folder: Path) -> StoredRun:
    """Each copy follows a rebuild."""
    long, result = RunFolder(folder / "long", short.scenario, short.plan), short.result()
    (began, *events, _), lines = short.events(), list(short.log_lines())
    long.history.append(began)
    copies = math.ceil(_HOURS * 3600 / result.seconds)
    for copy in range(copies):
        shift = copy * result.seconds
        for event in events:
            long.history.append(_shifted(event, shift, copy * 1000, copy * result.coverage.rounds))
        for line in lines:
            long.logs[line.node].write(line.t + shift, line.text)
        long.history.append((e.Rebuilt if copy < copies - 1 else e.Ended)(t=shift + result.seconds))
    long.close()
    long.write_result((run := StoredRun(long.path)).judge())
    return run


def _shifted(event: e.Event, seconds: float, faults: int, rounds: int) -> e.Event:
    event = replace(event, t=round(event.t + seconds, 4))
    match event:
        case e.Poll():
            event.start = round(event.start + seconds, 4)
        case e.FaultBegan() | e.FaultProven() | e.FaultEnded():
            event.id += faults
        case e.RoundBegan():
            event.number += rounds
    return event


def _seconds_to_open(file: Path) -> float:
    """Until it is painted, with its timeline and its first finding's logs. The median of five."""
    times = []
    with sync_playwright() as playwright:
        executable = next(filter(None, map(shutil.which, _BROWSERS)))
        browser = playwright.chromium.launch(executable_path=executable)
        for _ in range(5):
            page, began = browser.new_page(), time.perf_counter()
            page.goto(file.as_uri())
            page.wait_for_selector("#drawing .band")
            page.wait_for_selector(".logs .lines")
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            times.append(time.perf_counter() - began)
            page.close()
    return median(times)
