"""These reports follow every run."""

from pathlib import Path

from chaos.history.result import Result
from chaos.report.pages.run_page import write_report
from chaos.report.stories.story import Story, tell
from chaos.spec.problems import BadInput
from chaos.store.stored import StoredRun


def report_on(result: Result) -> tuple[list[Story], str]:
    """Writes report.html. Returns the findings' stories, and what went wrong if anything did."""
    stories = tell(result)
    try:
        if result.path:
            write_report(StoredRun(Path(result.path)), result, stories)
    except (OSError, BadInput) as error:
        return stories.findings, f"warning: no report was written: {error}"
    return stories.findings, ""
