"""Keeping the values of secrets out of everything that is stored or shown."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import quote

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
        forms = {
            form
            for value in map(str.strip, values)
            if len(value) >= SHORTEST and value not in public
            for form in (value, quote(value, safe=""), json.dumps(value)[1:-1], *value.split("\n"))
            if len(form) >= SHORTEST
        }
        longest_first = sorted(forms, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if forms else None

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
