"""This module finds and fills `${...}` in a target's commands and requests."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

_PLACEHOLDER = re.compile(r"\$\$\{|\$\{([^{}]*)\}")


def names_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from (match[1] for match in _PLACEHOLDER.finditer(value) if match[1] is not None)
    elif isinstance(value, dict):
        yield from names_in([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from names_in(item)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if type(value) is int:  # Most ids are ints, and str is many times faster than json.dumps.
        return str(value)
    return "" if value is None else json.dumps(value)


def fill_text(text: str, lookup: Callable[[str], Any]) -> str:
    """Fills in one pass, so a value that looks like a placeholder stays as it is."""
    return _PLACEHOLDER.sub(lambda m: "${" if m[1] is None else as_text(lookup(m[1])), text)


def fill(value: Any, lookup: Callable[[str], Any]) -> Any:
    """Fills JSON-like data. A value that is exactly one placeholder keeps its type."""
    if isinstance(value, str):
        whole = _PLACEHOLDER.fullmatch(value)
        return lookup(whole[1]) if whole and whole[1] else fill_text(value, lookup)
    if isinstance(value, dict):
        return {fill_text(key, lookup): fill(item, lookup) for key, item in value.items()}
    return [fill(item, lookup) for item in value] if isinstance(value, list) else value
