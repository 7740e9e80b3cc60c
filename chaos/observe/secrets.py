"""Keeping the values of secrets out of everything that is stored or shown."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from chaos.spec.dump import to_yaml
from chaos.spec.scenario import Scenario

MASK = "[secret]"
SHORTEST = 6
_SECRET_NAME = re.compile("secret|token|passw|key|credential|auth", re.IGNORECASE)
_OUR_WORDS = ("event", "state", "outcome", "effect", "kind")
_S = TypeVar("_S", bound=msgspec.Struct)


class Secrets:
    """The variables that a target reads, and those of its services that are named like secrets."""

    def __init__(self, scenario: Scenario, service_variables: Mapping[str, str]) -> None:
        values = {os.environ.get(name, "") for name in scenario.variables(local=True)}
        values |= {
            value
            for name, value in service_variables.items()
            if _SECRET_NAME.search(name.rpartition(".")[2])
        }
        # A header's value may be echoed without its scheme.
        values |= {re.sub(r"^(Bearer|Basic|Token) +", "", value) for value in values}
        # What the target itself spells out is stored anyway, and may well be a node's name.
        public = to_yaml(scenario.target)
        parts = {
            part
            for value in map(str.strip, values)
            if value not in public
            for part in (value, *value.splitlines())
            if len(part) >= SHORTEST
        }
        longest_first = sorted(parts, key=len, reverse=True)
        patterns = ["".join(map(_spellings, part)) for part in longest_first]
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def hide(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def hide_in(self, event: _S) -> _S:
        if self._pattern and self._pattern.search(msgspec.json.encode(event).decode()):
            return msgspec.convert(self._walk(msgspec.to_builtins(event)), type(event))
        return event

    def _walk(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                self.hide(key): item if key in _OUR_WORDS else self._walk(item)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self._walk(item) for item in value]
        return self.hide(value) if isinstance(value, str) else value


def _spellings(char: str) -> str:
    """Encoders of JSON and URLs differ in what they escape, and JSON may be quoted in JSON."""
    if char.isascii() and char.isalnum():
        return char
    in_url = "".join(f"%{byte:02x}" for byte in char.encode(errors="surrogateescape"))
    short = json.dumps(char)[1:-1]
    in_json = {short, f"\\u{ord(char):04x}", "\\/" if char == "/" else short} - {char}
    escaped = [re.escape(each).replace(r"\\", r"\\{1,4}") for each in sorted(in_json)]
    return f"(?i:{'|'.join([*escaped, in_url, re.escape(char)])})"
