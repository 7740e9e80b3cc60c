"""This module keeps the values of secrets out of everything that is stored or shown."""

import json
import os
import re
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar, get_args

import msgspec

from chaos.history.events import FaultBegan, FaultSkipped, Logged, Row, Worker
from chaos.spec.dump import to_yaml
from chaos.spec.scenario import Scenario

MASK = "[secret]"
SHORTEST = 6
_MOST_LEARNED = 256
_SECRET_NAME = re.compile("secret|token|passw|key|credential|auth", re.IGNORECASE)
_ENUMERATED_TEXT = {
    (Row, "state"),
    (Worker, "state"),
    (FaultBegan, "kind"),
    (FaultBegan, "job_states"),
    (FaultSkipped, "kind"),
    (Logged, "patterns"),  # The experiment spells them out, and `log` knows them by their text.
}
"""These fields hold only our own words, though their type is not a Literal."""
_S = TypeVar("_S", bound=msgspec.Struct)


class _Field(NamedTuple):
    our_words: frozenset[str]
    untyped: bool
    """This is true if the field holds the user's JSON, where a number may be a secret too."""


def without_scheme(value: str) -> str:
    """Strips a scheme such as `Bearer`, since a header's value may be echoed without it."""
    return re.sub(r"^(Bearer|Basic|Token) +", "", value)


class Secrets:
    """Hides the variables that a target reads, and its services' variables named like secrets."""

    def __init__(self, scenario: Scenario, service_variables: Mapping[str, str]) -> None:
        values = {os.environ.get(name, "") for name in scenario.variables(local=True)}
        values |= {
            value
            for name, value in service_variables.items()
            if _SECRET_NAME.search(name.rpartition(".")[2])
        }
        values |= set(map(without_scheme, values))
        # What the target itself spells out is stored anyway, and may well be a node's name.
        public = to_yaml(scenario.target)
        parts = {
            part
            for value in map(str.strip, values)
            if value not in public
            for part in (value, *value.splitlines())
            if len(part) >= SHORTEST
        }
        self._fixed, self._learned = parts, deque[str](maxlen=_MOST_LEARNED)
        self._adding = threading.Lock()
        self._anchors = _anchored(parts)

    def add(self, secret: str) -> None:
        """Adds a secret that the system has given us, such as a login's token."""
        secret = without_scheme(secret)
        with self._adding:
            if len(secret) >= SHORTEST and secret not in self._anchors:
                self._learned.append(secret)
                self._anchors = _anchored(self._fixed.union(self._learned))

    def hide(self, text: str) -> str:
        """Masks every secret in the text, and keeps the number of lines."""
        pattern = self._pattern_for(text)
        return pattern.sub(_masks, text) if pattern else text

    def hide_in(self, event: _S) -> _S:
        if not self._anchors:
            return event
        text = msgspec.json.encode(event).decode()
        pattern = self._pattern_for(text)
        return self._in_struct(event) if pattern and pattern.search(text) else event

    def _pattern_for(self, text: str) -> re.Pattern[str] | None:
        """Returns a pattern for the secrets that a much faster plain search cannot rule out."""
        likely = tuple(secret for secret, anchor in self._anchors.items() if anchor in text)
        return _pattern(likely) if likely else None

    def _in_struct(self, struct: _S) -> _S:
        hidden = {
            name: self._in_value(getattr(struct, name), field)
            for name, field in _fields(type(struct)).items()
        }
        return msgspec.structs.replace(struct, **hidden)

    def _in_value(self, value: Any, field: _Field) -> Any:
        if isinstance(value, msgspec.Struct):
            return self._in_struct(value)
        if isinstance(value, dict):
            return {self._in_value(k, field): self._in_value(v, field) for k, v in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            return type(value)(self._in_value(item, field) for item in value)
        if isinstance(value, str):
            return value if value in field.our_words else self.hide(value)
        if field.untyped and type(value) in (int, float) and self.hide(str(value)) != str(value):
            return MASK
        return value


@cache
def _fields(struct: type[msgspec.Struct]) -> dict[str, _Field]:
    """Returns the fields of the struct that may hold a secret."""
    found = {}
    for field in msgspec.structs.fields(struct):
        if (struct, field.name) not in _ENUMERATED_TEXT:
            leaves = list(_leaves(field.type))
            words = frozenset(leaf for leaf in leaves if isinstance(leaf, str))
            found[field.name] = _Field(words, untyped=Any in leaves)
    return found


def _leaves(hint: Any) -> Iterator[Any]:
    """Yields the plain types in an annotation, and the values of its Literals."""
    if not get_args(hint):
        yield hint
    for argument in get_args(hint):
        yield from _leaves(argument)


def _anchored(secrets: set[str]) -> dict[str, str]:
    return {secret: _anchor(secret) for secret in sorted(secrets, key=len, reverse=True)}


def _anchor(secret: str) -> str:
    """Returns the longest part of the secret that no encoding changes."""
    return max(re.split("[^A-Za-z0-9]", secret), key=len)


@lru_cache(maxsize=256)
def _pattern(longest_first: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join("".join(map(_spellings, secret)) for secret in longest_first))


def _masks(match: re.Match[str]) -> str:
    return "\n".join([MASK] * (match[0].count("\n") + 1))


def _spellings(char: str) -> str:
    """Returns a pattern for every way in which JSON or a URL may spell the character.

    Encoders differ in what they escape, and JSON may be quoted in JSON.
    """
    if char.isascii() and char.isalnum():
        return char
    in_url = "".join(f"%{byte:02x}" for byte in char.encode(errors="surrogateescape"))
    short = json.dumps(char)[1:-1]
    in_json = {short, f"\\u{ord(char):04x}", "\\/" if char == "/" else short} - {char}
    escaped = [re.escape(each).replace(r"\\", r"\\{1,4}") for each in sorted(in_json)]
    return f"(?i:{'|'.join([*escaped, in_url, re.escape(char)])})"
