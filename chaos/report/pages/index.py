"""index.html has many runs, hunts, shards and nights on one page."""

import os
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from chaos.checks.judging.verdict import as_a_series
from chaos.history.result import Result
from chaos.report.pages.hunt_page import PAGE, write_hunt_page
from chaos.report.pages.listing import began_at, describe_error, link_to_file, read_run, run_folders
from chaos.report.pages.recovery_trends import recovery_trends
from chaos.report.pages.templates import render
from chaos.report.pages.trends import IndexedRun, split_nights, trends
from chaos.report.wording import hunt_words
from chaos.report.wording.accounting import delivery_cells
from chaos.report.wording.comparison import compare
from chaos.report.wording.hunt_results import whole_result
from chaos.report.wording.rates import wilson
from chaos.report.wording.recovery import MILESTONES, describe_times
from chaos.spec.problems import BadInput
from chaos.spec.text import plural
from chaos.store.folder import write_whole
from chaos.store.hunt import is_hunt, read_record

INDEX = "index.html"
_GRAVITY = ("fail", "unreadable", "inconclusive", "pass")


class _Night(NamedTuple):
    began: datetime
    runs: list[IndexedRun]
    totals: Counter[str]
    """This counts the runs with each status, the gravest first."""


def write_index(folder: Path) -> Path:
    rows = _rows(folder)
    if not rows:
        raise BadInput.saying(f"there is no stored run under {folder}")
    nights = list(map(_with_misses_excused, split_nights(rows)))
    single_runs = [[run for row in night for run in row.inner or [row]] for night in nights]
    last_night = [run for run in nights[-1] if run.result]
    links = {id(run.result): run.link for run in last_night}
    page = render(
        "index.html",
        ["page.css", "index.css"],
        ["page.js"],
        nights=[_night(runs) for runs in nights],
        run_count=len(rows),
        comparison=compare(run.result for run in last_night if run.result),
        link=lambda result: links[id(result)],
        trends=trends(nights),
        recovery=recovery_trends(single_runs),
        milestones=MILESTONES,
        describe_times=describe_times,
        hunt_words=hunt_words,
        wilson=wilson,
        delivery_cells=delivery_cells,
    )
    try:
        write_whole(folder / INDEX, page)
    except OSError as error:
        raise BadInput.saying(f"cannot write {folder / INDEX}: {error.strerror}") from None
    return folder / INDEX


def _rows(folder: Path) -> list[IndexedRun]:
    runs = {path: read_run(path, folder) for path in run_folders(folder)}
    hunts = []
    for path in sorted(filter(is_hunt, (Path(parent) for parent, _, _ in os.walk(folder)))):
        own = [each for each in runs if each.parent == path]
        hunts.append(hunt := _read_hunt(path, folder, [runs[each] for each in own]))
        # If its record is lost, its runs are all that can say what it found.
        for each in own if hunt.result else []:
            del runs[each]
    return [*runs.values(), *hunts]


def _read_hunt(path: Path, folder: Path, runs: list[IndexedRun]) -> IndexedRun:
    """The hunt's page is written anew, since its runs' reports may be new."""
    record, result, problems = None, None, []
    try:
        record = read_record(path)
        result = whole_result(record, [run.result for run in runs if run.result])
        if unread := sum(run.result is None for run in runs):
            problems.append(f"{plural(unread, 'run')} of it cannot be read")
            result.doubts += problems
        write_hunt_page(path, record)
    except Exception as error:  # One damaged hunt must not hide the others.
        problems.append(describe_error(error))
    name, link = path.relative_to(folder).as_posix(), link_to_file(path / PAGE, folder)
    inner = runs if result else []
    return IndexedRun(
        name, began_at(path, result), result, link, "; ".join(problems), record, inner
    )


def _with_misses_excused(night: list[IndexedRun]) -> list[IndexedRun]:
    """A night's runs of one experiment are a series, as they are for `run`."""
    series: dict[tuple[object, ...], dict[str, Result]] = defaultdict(dict)
    for run in night:
        if result := run.result:
            series[result.title, result.target, *sorted(result.params.items())][run.name] = result
    judged = {
        name: result
        for runs in series.values()
        for name, result in zip(runs, as_a_series(list(runs.values())), strict=True)
    }
    return [run._replace(result=judged.get(run.name)) for run in night]


def _night(runs: list[IndexedRun]) -> _Night:
    gravest_first = sorted(runs, key=lambda run: _GRAVITY.index(run.status))
    return _Night(runs[0].began, gravest_first, Counter(run.status for run in gravest_first))
