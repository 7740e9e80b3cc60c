"""This module checks and converts the values of a row's fields."""

import math
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

from chaos.history.events import UNKNOWN
from chaos.observe.answer import Unreadable
from chaos.spec.placeholders import as_text


def text(value: Any) -> str | None:
    return as_text(value) or None


def required(fields: dict[str, Any], name: str) -> str:
    """Takes the field out, so that what remains is the row's extras."""
    value = fields.pop(name, None)
    if value in (None, "") or isinstance(value, dict | list):
        found = "no value" if value in (None, "") else "more than a single value"
        raise Unreadable(f"a row has {found} for the field '{name}'")
    return as_text(value)


def number(fields: dict[str, Any], name: str) -> float | None:
    if (value := fields.pop(name, None)) in (None, ""):
        return None
    try:
        if math.isfinite(found := float(value)):
            return found
    except (TypeError, ValueError, OverflowError):
        pass
    raise Unreadable(f"the field '{name}' is not a number: {as_text(value)}")


def moment(text: str) -> float:
    try:
        date = datetime.fromisoformat(text) if "-" in text[1:] else None
        if date:
            return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except ValueError:
        raise Unreadable(f"a time is neither a number nor ISO 8601: {text}") from None
    return number({"time": text}, "time") or 0


def state(raw: str, states: Mapping[str, str], known: Collection[str]) -> tuple[str, str]:
    """Returns our name for a raw state, and the raw state if that says more.

    With no map of states, the raw state is expected to be one of our names.
    """
    meaning = states.get(raw, UNKNOWN) if states else raw.lower()
    if meaning not in known:
        return UNKNOWN, raw
    return meaning, "" if raw == meaning else raw
