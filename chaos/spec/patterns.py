"""This module checks regular expressions, JMESPath expressions and dates as they are read."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Any, Self

from chaos.spec.text import plural
from chaos.spec.units import Scalar

MAX_LENGTH = 10_000
MATCH_SECONDS = 2.0
_EXCLUSIVE_SECONDS = 0.002


class PatternTooSlow(Exception):
    """A regular expression backtracked for so long that it was given up."""


class Regex(str, Scalar):
    EXPECTED = "a regular expression"

    @classmethod
    def parse(cls, text: str) -> Self:
        _check_length(text)
        try:
            re.compile(text)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return cls(text)

    def search(self, text: str) -> "re.Match[str] | None":
        """Searches like `re.search`, but raises PatternTooSlow at the time limit."""
        return self._apply("search", text)

    def fullmatch(self, text: str) -> "re.Match[str] | None":
        """Matches like `re.fullmatch`, but raises PatternTooSlow at the time limit."""
        return self._apply("fullmatch", text)

    def _apply(self, method: str, text: str) -> "re.Match[str] | None":
        match: Callable[..., re.Match[str] | None] = getattr(_interruptible(self), method)
        # Releasing the GIL means a wait to get it back, which is too costly for every line.
        with suppress(TimeoutError):
            return match(text, timeout=_EXCLUSIVE_SECONDS, concurrent=False)
        try:
            return match(text, timeout=MATCH_SECONDS, concurrent=True)
        except TimeoutError:
            raise PatternTooSlow(
                f"the pattern '{self}' took over {MATCH_SECONDS:g}s on one line"
            ) from None


@cache
def _interruptible(pattern: str) -> Any:
    """Compiles with `regex`, since `re` has no time limit and blocks all threads as it matches."""
    import regex

    return regex.compile(str(pattern))


class Day(str, Scalar):
    EXPECTED = "a date such as 2027-06-30"

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls(date.fromisoformat(text).isoformat())
        except ValueError:
            raise cls.refuse(text) from None


class Expression(str, Scalar):
    EXPECTED = "a JMESPath expression"

    @classmethod
    def parse(cls, text: str) -> Self:
        _check_length(text)
        if _is_path(text):
            return cls(text)
        try:
            nodes = list(_walk(_compiled(text).parsed))
        except (ValueError, RecursionError) as error:
            reason = str(error).split("\n")[0].rstrip(":")
            raise ValueError(f"not a JMESPath expression: {reason}") from None
        for node in nodes:
            if node["type"] == "function_expression":
                _check_call(node["value"], len(node["children"]))
        return cls(text)

    def search(self, data: Any) -> Any:
        return _compiled(self).search(data)

    @property
    def path(self) -> list[str] | None:
        """Returns the keys of a plain `a.b.c`, which needs no interpreter, or else None."""
        return self.split(".") if _is_path(self) else None

    @property
    def tree(self) -> dict[str, Any]:
        parsed: dict[str, Any] = _compiled(self).parsed
        return parsed

    @property
    def names(self) -> set[str]:
        """Returns the keys that the expression looks up, apart from those that it makes itself."""
        nodes = list(_walk(_compiled(self).parsed))
        made = {node["value"] for node in nodes if node["type"] == "key_val_pair"}
        return {node["value"] for node in nodes if node["type"] == "field"} - made

    @property
    def paths_read(self) -> list[list[str]] | None:
        """Returns paths that cover what the expression reads, or None if it may read any key."""
        if path := self.path:
            return [path]
        nodes = list(_walk(_compiled(self).parsed))
        if any(node["type"] in ("current", "value_projection") for node in nodes):
            return None
        keys = [node["value"] for node in nodes if node["type"] == "field"]
        return [[key] for key in keys] if all(map(_is_path, keys)) else None

    def traps(self) -> Iterator[str]:
        if self.path:
            return
        for node in _walk(_compiled(self).parsed):
            if node["type"] != "comparator":
                continue
            for name in (side["value"] for side in node["children"] if side["type"] == "field"):
                if name in ("true", "false", "null"):
                    yield f"JMESPath reads {name} as a field's name; write `{name}` in backticks"
                elif re.search(rf'[=<>]\s*"{re.escape(name)}"', self):
                    yield f"JMESPath reads \"{name}\" as a field's name; write '{name}' for text"


def truthy(value: Any) -> bool:
    """Tells whether JMESPath takes the value as true. Unlike Python, it takes 0 as true."""
    return not (value is None or value is False or value in ("", [], {}))


def _check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"this is longer than the limit of {MAX_LENGTH:,} characters")


def _check_call(name: str, given: int) -> None:
    from jmespath.functions import Functions

    if (function := getattr(Functions, f"_func_{name}", None)) is None:
        raise ValueError(f"JMESPath has no function {name}()")
    needed = len(function.signature)
    if given < needed or (given > needed and not function.signature[-1].get("variadic")):
        raise ValueError(f"JMESPath's {name}() takes {plural(needed, 'argument')}, not {given}")


def _is_path(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", text, re.ASCII))


@cache
def _compiled(text: str) -> Any:
    import jmespath

    return jmespath.compile(str(text))


def _walk(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from _walk(child)
