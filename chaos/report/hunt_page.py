"""hunt.html: a hunt's causes, its moments, and whether another is worth it."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from chaos.report import hunt_words
from chaos.report.html import REPORT
from chaos.report.pages import render
from chaos.spec.dump import yaml_of
from chaos.store.folder import write_whole
from chaos.store.hunt import Cause, HuntRecord

PAGE = "hunt.html"
_WIDTH, _HEIGHT = 1000, 160
_MOST_ROWS = 500


class _CauseCard(NamedTuple):
    cause: Cause
    steps: str
    link: str
    x: float
    """Where it was found, on the curve."""


def write_hunt_page(folder: Path, record: HuntRecord) -> Path:
    scale = _WIDTH / max(record.seconds, *record.discoveries, 1)

    def card(cause: Cause) -> _CauseCard:
        has_report = bool(cause.run) and os.path.isfile(folder / cause.run / REPORT)
        link = quote(f"./{cause.run}/{REPORT}") if has_report else ""
        steps = yaml_of(cause.steps) if cause.runs else ""
        return _CauseCard(cause, steps, link, round(cause.found_at * scale, 1))

    page = render(
        PAGE,
        ["page.css", "hunt.css"],
        ["page.js"],
        record=record,
        words=hunt_words,
        cards=list(map(card, record.causes)),
        rows=record.moments[:_MOST_ROWS],
        curve=_curve(record.discoveries, scale),
        size=(_WIDTH, _HEIGHT),
    )
    write_whole(folder / PAGE, page)
    return folder / PAGE


def _curve(discoveries: list[float], scale: float) -> str:
    """An SVG path: how many moments had been found by each time."""
    totals = {round(at * scale): count for count, at in enumerate(discoveries, 1)}
    rise = (_HEIGHT - 4) / max(len(discoveries), 1)
    steps = "".join(f"H{x}V{_HEIGHT - count * rise:.1f}" for x, count in totals.items())
    return f"M0 {_HEIGHT}{steps}H{_WIDTH}"
