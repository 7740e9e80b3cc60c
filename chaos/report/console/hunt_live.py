"""On a terminal a hunt has a line for each round, a status below, and closing words."""

from collections import Counter
from pathlib import Path

from rich.console import Group
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from chaos.report.console.summary import VERDICT_STYLES
from chaos.report.console.terminal import StatusView, Terminal, styled
from chaos.report.wording.hunt_words import (
    aim_of,
    facts,
    found,
    next_command,
    outlook,
    standing,
    verdict,
    waived,
)
from chaos.report.wording.words import span_of
from chaos.spec.text import one_line
from chaos.store.hunt import HuntRecord

_BARS, _WIDTH = " ▁▂▃▄▅▆▇█", 30
_DOUBTS = 5


class HuntView(StatusView):
    def __init__(self, terminal: Terminal, duration: float) -> None:
        super().__init__(terminal)
        self._duration = duration

    def show(self, record: HuntRecord, doing: list[str]) -> None:
        if not self._live.is_started:
            return
        top = Table.grid(padding=(0, 2))
        bar = ProgressBar(self._duration, record.seconds, width=_WIDTH)
        top.add_row(
            styled(("sweeping" if record.is_sweep else "hunting", "bold")),
            bar,
            Text(span_of(record.seconds)),
        )
        rows = [*[("new", _sparks(record))] * (not record.is_sweep), *facts(record).items()]
        rows += [("causes", str(len(record.live_causes))), *(("now", each) for each in doing)]
        lines = [styled((f"{label:10}", "dim"), one_line(text)) for label, text in rows]
        for line in lines:
            line.no_wrap, line.overflow = True, "ellipsis"
        self.draw(Group(Text(), top, *lines))


def _sparks(record: HuntRecord) -> str:
    """Draws the new moments, over the time so far."""
    counts = Counter(
        min(int(at / (record.seconds or 1) * _WIDTH), _WIDTH - 1) for at in record.discoveries
    )
    most = max(counts.values(), default=1)
    return "".join(_BARS[-(-counts[slot] * (len(_BARS) - 1) // most)] for slot in range(_WIDTH))


def print_hunt(terminal: Terminal, record: HuntRecord, folder: Path) -> None:
    say, outcome = terminal.say, verdict(record)
    for cause in record.causes:
        say()
        say(
            (
                one_line(cause.signatures[0]),
                "green" if cause.is_gone else "bold red" if cause.speed == 1 else "magenta",
            )
        )
        for line in [cause.summary, *(f"also {each}" for each in cause.signatures[1:])]:
            say(f"  {one_line(line)}")
        if steps := aim_of(cause):
            say(f"  {one_line(steps, 300)}")
        say(f"  {one_line(standing(cause), 1000)}")
        if not cause.is_gone and (command := next_command(cause, record, folder)):
            say(f"  try: {one_line(command, 1000)}")
    say()
    about = f"seed {record.seed}, {record.runtime}, {span_of(record.seconds)}"
    say(
        (outcome.upper(), VERDICT_STYLES[outcome]),
        " ",
        (one_line(record.name), "bold"),
        f" ({about}): {found(record)}",
    )
    rows = [("problem", record.why_no_search)] if record.why_no_search else []
    rows += [("doubt", each) for each in record.doubts[:_DOUBTS] if each != record.why_no_search]
    rows += [("waived", one_line(each)) for each in waived(record)]
    if record.rounds:
        rows += [*facts(record).items(), ("outlook", outlook(record))]
    for label, text in [*rows, ("report", one_line(str(folder / "hunt.html"), 1000))]:
        say((f"  {label:<10}", "dim"), text.replace("\n", "\n" + " " * 10))
