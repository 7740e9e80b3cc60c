"""This module describes places in a file, and the problems found at them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from chaos.spec.text import printable

_MOST_CHOICES = 1000


class Source(NamedTuple):
    path: str
    lines: list[str]


class Where:
    """Holds a YAML node's place, and its value as typed: text, or a list or dict of nodes."""

    __slots__ = ("column", "key", "line", "plain", "source", "value")

    def __init__(
        self, source: Source | None = None, line: int = 0, column: int = 0, value: Any = ""
    ) -> None:
        self.source, self.line, self.column, self.value = source, line, column, value
        self.plain = False
        self.key: Where | None = None

    def at(self, *path: str | int) -> "Where":
        """Returns the node at `path`, or the nearest one above it that was written."""
        node = self
        for part in path:
            if node.has(part):
                node = node.value[part]
        return node

    def key_at(self, *path: str | int) -> "Where":
        node = self.at(*path)
        return node.key or node

    def has(self, part: str | int) -> bool:
        if isinstance(self.value, list):
            return isinstance(part, int) and part < len(self.value)
        return isinstance(self.value, dict) and part in self.value

    def walk(self) -> Iterator["Where"]:
        yield self
        if not isinstance(self.value, str):
            for child in self.value.values() if isinstance(self.value, dict) else self.value:
                yield from child.walk()

    def __eq__(self, other: object) -> bool:
        # Two models that say the same are equal, wherever they were written.
        return isinstance(other, Where)

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return f"<line {self.line}>"


NOWHERE = Where()


class Problem(NamedTuple):
    where: Where
    message: str
    warning: bool = False

    def __str__(self) -> str:
        where = self.where
        head = f"{'warning' if self.warning else 'error'}: {printable(self.message)}"
        if where.source is None:
            return head
        if not where.line:
            return f"{printable(where.source.path)}: {head}"
        head = f"{printable(where.source.path)}:{where.line}:{where.column}: {head}"
        if where.line > len(where.source.lines):
            return head
        start = max(0, where.column - 80)
        text = where.source.lines[where.line - 1].replace("\t", " ")[start : start + 160]
        return f"{head}\n    {printable(text)}\n    {' ' * (where.column - 1 - start)}^"


class Problems(list[Problem]):
    def add(self, where: Where, message: str) -> None:
        self.append(Problem(where, message))

    def warn(self, where: Where, message: str) -> None:
        self.append(Problem(where, message, warning=True))

    def unknown(self, where: Where, kind: str, name: str, known: Iterable[str]) -> None:
        # Suggestions are slow, and only the first problems are shown.
        self.add(where, unknown(kind, name, known if len(self) < BadInput.SHOWN else ()))

    def any_within(self, where: Where) -> bool:
        """Tells whether this part had errors, in which case it may only seem to lack things."""
        places = {_place(problem.where) for problem in self if not problem.warning}
        return bool(places) and any(
            _place(node) in places or _place(node.key_at()) in places for node in where.walk()
        )

    def raise_errors(self) -> None:
        if any(not problem.warning for problem in self):
            raise BadInput.of(self)


class BadInput(Exception):
    """Something that the user wrote or asked for cannot be used."""

    SHOWN = 50
    problems: Sequence[Problem] = ()

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> "BadInput":
        ordered = sorted(problems, key=lambda problem: _place(problem.where))
        texts = list(dict.fromkeys(map(str, ordered[: cls.SHOWN])))
        if len(ordered) > cls.SHOWN:
            texts.append(f"... and {len(ordered) - cls.SHOWN} more")
        error = cls("\n".join(texts))
        error.problems = ordered
        return error

    @classmethod
    def at(cls, where: Where, message: str) -> "BadInput":
        return cls.of([Problem(where, message)])

    @classmethod
    def saying(cls, message: str) -> "BadInput":
        return cls.at(NOWHERE, message)


def _place(where: Where) -> tuple[str, int, int]:
    return (where.source.path if where.source else "", where.line, where.column)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in islice(known, _MOST_CHOICES)}
    message = f"unknown {kind} '{name[:80]}'"
    if close := get_close_matches(name[:80].lower(), by_lower, n=1):
        return f"{message}; did you mean '{by_lower[close[0]]}'?"
    if 0 < len(by_lower) <= 25:
        return f"{message}; choose from {', '.join(by_lower.values())}"
    return message
