"""This module reads stored runs, so that a page can list them and link to them."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from chaos.history.result import Result
from chaos.report.pages.run_page import REPORT, write_report
from chaos.report.pages.trends import IndexedRun
from chaos.spec.problems import BadInput
from chaos.store.stored import StoredRun, runs_under

_TRACES = {"plan.json", "history.jsonl", "history.jsonl.gz"}


def run_folders(folder: Path) -> list[Path]:
    """Finds the runs, even those that lack some files, as after a broken upload."""
    remains = [
        Path(parent)
        for parent, _, files in os.walk(folder)
        if _TRACES.intersection(files) or {"result.json", "experiment.yaml"} <= set(files)
    ]
    return sorted({*runs_under(folder), *remains})


def read_run(path: Path, folder: Path, *, needs_report: bool = True) -> IndexedRun:
    """Reads a run for a page in `folder`, and writes its report if that is needed."""
    result, problem = None, ""
    try:
        run = StoredRun(path)
        result = run.result()
        if needs_report and not os.path.isfile(path / REPORT):
            write_report(run, result)
        # A soak has thousands of them, and no list shows any.
        result.faults = []
    except Exception as error:  # One damaged run must not hide the others.
        problem = describe_error(error)
    name, began = path.relative_to(folder).as_posix(), began_at(path, result)
    return IndexedRun(name, began, result, link_to_file(path / REPORT, folder), problem)


def describe_error(error: Exception) -> str:
    return str(error) if isinstance(error, BadInput) else f"{type(error).__name__}: {error}"


def link_to_file(file: Path, folder: Path) -> str:
    """Returns a link, which is empty if the file is not there."""
    return f"./{quote(os.fsencode(file.relative_to(folder)))}" if os.path.isfile(file) else ""


def began_at(path: Path, result: Result | None) -> datetime:
    for text in (result.date if result else "", path.name.partition("-")[0]):
        with suppress(ValueError, OverflowError):
            date = datetime.fromisoformat(text)
            return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)
