"""Lines for people go here. They are never read as markup, and a lost terminal stops nothing."""

import sys
from contextlib import suppress
from typing import Self, TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.segment import Segments
from rich.table import Table
from rich.text import Text

from chaos.spec.text import one_line, printable

_WIDEST = 1000
Part = str | tuple[str, str]
"""A part is text, or text with a style."""


class _Console(Console):
    def on_broken_pipe(self) -> None:
        self.quiet = True


class Terminal:
    def __init__(self, *, stderr: bool = False, file: TextIO | None = None) -> None:
        file = file or (sys.stderr if stderr else sys.stdout)
        self.console: Console = _Console(file=file, markup=False, highlight=False, emoji=False)

    def say(self, *parts: Part) -> None:
        with suppress(OSError):
            self.console.print(styled(*parts), soft_wrap=True)

    def show(self, table: Table) -> None:
        """Prints a table, which keeps its whole width in a log."""
        console = self.console
        options = console.options.update(width=console.width if console.is_terminal else _WIDEST)
        with suppress(OSError):
            console.print(Segments(console.render(table, options)), crop=False)


class StatusView:
    """This view has lines that scroll, above a status that a terminal keeps fresh."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._live = Live(console=terminal.console, auto_refresh=False, transient=True)

    def __enter__(self) -> Self:
        if self._terminal.console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._live.stop()

    def say(self, at: float, text: str, style: str = "") -> None:
        self._terminal.say((f"{at:8.1f}s  ", "dim"), (one_line(text), style))

    def draw(self, status: Group | None) -> None:
        with suppress(OSError):
            if status:
                self._live.update(status, refresh=True)


def styled(*parts: Part) -> Text:
    pairs = [(part, "") if isinstance(part, str) else part for part in parts]
    return Text.assemble(*((printable(text), style) for text, style in pairs))
