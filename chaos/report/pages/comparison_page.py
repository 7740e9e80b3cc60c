"""This module writes the page with the table of one command's variants."""

import os
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from chaos.history.result import Result
from chaos.report.pages.run_page import REPORT
from chaos.report.pages.templates import render
from chaos.report.wording.comparison import Comparison
from chaos.store.folder import write_whole


def write_comparison(folder: Path, comparison: Comparison) -> Path:
    """Writes the page, or raises OSError."""

    def link(result: Result) -> str:
        page = Path(result.path, REPORT)
        is_there = result.path and page.is_file()
        return f"./{quote(os.fsencode(os.path.relpath(page, folder)))}" if is_there else ""

    page = render(
        "comparison.html", ["page.css", "index.css"], ["page.js"], comparison=comparison, link=link
    )
    # Shards may share a folder, and end in the same second.
    file = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}-variants.html"
    write_whole(file, page)
    return file
