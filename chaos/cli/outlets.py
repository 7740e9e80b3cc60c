"""A command's results go to the terminal, JSON, JUnit, Markdown and GitHub."""

import os
import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from chaos.history.result import Result
from chaos.report.ci.annotations import annotations
from chaos.report.ci.junit import Case, junit_xml
from chaos.report.ci.markdown import markdown_summary
from chaos.report.console.terminal import Terminal
from chaos.spec.problems import BadInput
from chaos.store.folder import result_json


class Outlets:
    def __init__(
        self,
        junit: Path | None,
        markdown: Path | None,
        *,
        as_json: bool,
        shard: tuple[int, int] = (1, 1),
    ) -> None:
        self._shard = shard
        self._junit, self._markdown, self._as_json = junit, markdown, as_json
        self._stdout, self._errors = sys.stdout, Terminal(stderr=True)
        self.terminal = self._errors if as_json else Terminal()
        self._said: set[str] = set()
        for file in filter(None, (junit, markdown)):
            # Found out now, not after a night of runs.
            if problem := _write(file, b""):
                raise BadInput.saying(problem)

    def warn(self, text: str) -> None:
        """Prints each text once."""
        if text and text not in self._said:
            self._said.add(text)
            self._errors.say(text)

    def print_json(self, result: Result) -> None:
        if self._as_json:
            with suppress(OSError):
                print(result_json(result).decode(), file=self._stdout, flush=True)

    @contextmanager
    def as_text_on_github(self) -> Iterator[None]:
        """GitHub's runner obeys commands in our output, which holds the target's text."""
        token = secrets.token_hex(16) if _on_github() else ""
        if token:
            self.terminal.say(f"::stop-commands::{token}")
        try:
            yield
        finally:
            if token:
                self.terminal.say(f"::{token}::")

    def tell_ci(
        self,
        runs: list[tuple[Path | None, Result]],
        notes: Sequence[str] = (),
        points: Sequence[Case] = (),
    ) -> None:
        """Each result comes with its experiment's file, if it has one."""
        results = [result for _, result in runs]
        if self._junit:
            self._report_to(self._junit, junit_xml(results, notes, points, self._shard))
        if self._markdown:
            self._report_to(self._markdown, markdown_summary(results, notes).encode())
        if not _on_github():
            return
        for file, result in runs:
            for line in annotations(result, file):
                self.terminal.say(line)
        if page := os.environ.get("GITHUB_STEP_SUMMARY"):
            self._report_to(Path(page), markdown_summary(results, notes).encode(), "ab")

    def _report_to(self, file: Path, content: bytes, mode: str = "wb") -> None:
        """The verdict stands, whether or not its report can be written."""
        if problem := _write(file, content, mode):
            self.warn(f"warning: {problem}")


def _on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _write(file: Path, content: bytes, mode: str = "wb") -> str:
    """Returns what went wrong, if anything did."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open(mode) as opened:
            opened.write(content)
    except OSError as error:
        return f"cannot write {file}: {error.strerror}"
    return ""
