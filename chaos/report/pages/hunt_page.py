"""hunt.html has a hunt's causes, where its time went, and whether another is worth it."""

from pathlib import Path
from typing import NamedTuple

from chaos.report.pages.hunt_curve import curve_of
from chaos.report.pages.listing import read_run, run_folders
from chaos.report.pages.templates import render
from chaos.report.pages.trends import IndexedRun
from chaos.report.wording import hunt_words, points
from chaos.spec.dump import yaml_of
from chaos.store.folder import write_whole
from chaos.store.hunt import Cause, HuntRecord

PAGE = "hunt.html"
_MOST_ROWS = 500


class _CauseCard(NamedTuple):
    cause: Cause
    summary: str
    links: dict[str, str]
    """Each signature links to its card in the run's report."""
    steps: str
    """The steps stand in if a record lacks the reproducer's whole text."""
    command: str


def write_hunt_page(folder: Path, record: HuntRecord, *, all_reports: bool = False) -> Path:
    """Writes the page, and the missing reports of the causes' runs or of all runs."""
    telling = {cause.run for cause in record.causes}
    runs = {
        path.name: read_run(path, folder, needs_report=all_reports or path.name in telling)
        for path in run_folders(folder)
        if path.parent == folder
    }
    page = render(
        PAGE,
        ["page.css", "hunt.css"],
        ["page.js"],
        record=record,
        words=hunt_words,
        points=points,
        cards=[_card(cause, runs.get(cause.run), record, folder) for cause in record.causes],
        rows=record.moments[:_MOST_ROWS],
        curve=curve_of(record),
        runs=list(runs.values()),
    )
    write_whole(folder / PAGE, page)
    return folder / PAGE


def _card(cause: Cause, run: IndexedRun | None, record: HuntRecord, folder: Path) -> _CauseCard:
    findings = run.result.findings if run and run.result and run.link else []
    # The cause may have been found in another run, with another job than its card tells of.
    summaries = {finding.signature: finding.summary for finding in findings}
    shown = [signature for signature in cause.signatures if signature in summaries]
    links = {signature: run.link_to(signature) for signature in shown} if run else {}
    parts = {"workload": cause.workload, "steps": cause.steps}
    steps = yaml_of({key: part for key, part in parts.items() if part}) if cause.steps else ""
    command = hunt_words.next_command(cause, record, folder) if cause.file or run else ""
    return _CauseCard(cause, summaries[shown[0]] if shown else cause.summary, links, steps, command)
