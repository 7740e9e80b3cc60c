"""index.html: many runs, shards and nights on one page."""

import os
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from chaos.history.result import PASS, VIOLATION, Result
from chaos.report.accounting import delivery_cells
from chaos.report.html import REPORT, write_report
from chaos.report.pages import render
from chaos.report.rates import wilson
from chaos.report.recovery import MILESTONES
from chaos.report.recovery_trends import recovery_trends
from chaos.report.trends import IndexedRun, split_nights, trends
from chaos.spec.problems import BadInput
from chaos.store.folder import write_whole
from chaos.store.stored import StoredRun, runs_under

INDEX = "index.html"
_TRACES = {"plan.json", "history.jsonl", "history.jsonl.gz"}
_GRAVITY = ("fail", "unreadable", "inconclusive", "pass")


class _Night(NamedTuple):
    began: datetime
    runs: list[IndexedRun]
    totals: Counter[str]
    """How many runs have each status. Like `runs`, the gravest first."""


def write_index(folder: Path) -> Path:
    paths = sorted({*runs_under(folder), *_remains_under(folder)})
    if not paths:
        raise BadInput.saying(f"there is no stored run under {folder}")
    nights = split_nights([_read(path, folder) for path in paths])
    page = render(
        "index.html",
        ["page.css", "index.css"],
        ["page.js"],
        nights=[_night(runs) for runs in nights],
        run_count=len(paths),
        trends=trends(nights),
        recovery=recovery_trends(nights),
        milestones=MILESTONES,
        status=_status,
        wilson=wilson,
        delivery_cells=delivery_cells,
    )
    try:
        write_whole(folder / INDEX, page)
    except OSError as error:
        raise BadInput.saying(f"cannot write {folder / INDEX}: {error.strerror}") from None
    return folder / INDEX


def _remains_under(folder: Path) -> list[Path]:
    """Also finds runs that lack some of their files, as after a broken upload."""
    return [
        Path(parent)
        for parent, _, files in os.walk(folder)
        if _TRACES.intersection(files) or {"result.json", "experiment.yaml"} <= set(files)
    ]


def _read(path: Path, folder: Path) -> IndexedRun:
    name = path.relative_to(folder).as_posix()
    result, problem = None, ""
    try:
        run = StoredRun(path)
        result = run.result()
        if not os.path.isfile(path / REPORT):
            write_report(run, result)
        # A soak has thousands of them, and the index shows none.
        result.faults = []
    except Exception as error:  # One damaged run must not hide the others.
        problem = str(error) if isinstance(error, BadInput) else f"{type(error).__name__}: {error}"
    link = f"./{quote(os.fsencode(name))}/{REPORT}" if os.path.isfile(path / REPORT) else ""
    return IndexedRun(name, _began(path, result), result, link, problem)


def _began(path: Path, result: Result | None) -> datetime:
    for text in (result.date if result else "", path.name.partition("-")[0]):
        with suppress(ValueError, OverflowError):
            date = datetime.fromisoformat(text)
            return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def _night(runs: list[IndexedRun]) -> _Night:
    gravest_first = sorted(runs, key=lambda run: _GRAVITY.index(_status(run)))
    return _Night(runs[0].began, gravest_first, Counter(map(_status, gravest_first)))


def _status(run: IndexedRun) -> str:
    if run.result is None:
        return "unreadable"
    return {PASS: "pass", VIOLATION: "fail"}.get(run.result.exit, "inconclusive")
