"""The reports that follow every run."""

from pathlib import Path

from chaos.history.result import Result
from chaos.report.html import write_report
from chaos.report.story import Story, stories
from chaos.spec.problems import BadInput
from chaos.store.stored import StoredRun


def report_on(result: Result) -> tuple[list[Story], str]:
    """Writes report.html. Returns the findings' stories, and what went wrong if anything did."""
    told = [Story(finding, [], []) for finding in result.findings]
    if not result.path:
        return told, ""
    try:
        run = StoredRun(Path(result.path))
        told = stories(run, result)
        write_report(run, result)
    except (OSError, BadInput) as error:
        return told, f"warning: no report was written: {error}"
    return told, ""
