"""Where lines for people go. They are never read as markup, and a lost terminal stops nothing."""

import sys
from contextlib import suppress
from typing import TextIO

from rich.console import Console
from rich.text import Text

from chaos.spec.text import printable

Part = str | tuple[str, str]
"""Text, or text with a style."""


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


def styled(*parts: Part) -> Text:
    pairs = [(part, "") if isinstance(part, str) else part for part in parts]
    return Text.assemble(*((printable(text), style) for text, style in pairs))
