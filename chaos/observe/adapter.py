"""An adapter is a Python function that stands in for an observation or an operation."""

import importlib.util
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from chaos.cluster.base import NoAnswer
from chaos.observe.answer import Answer
from chaos.spec.calls import Call, Http
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario


class Refused(Exception):
    """Raise this from an operation that surely did not happen."""


class TurnedAway(Refused):
    """A node rejected our credentials or our rate. Unless the adapter catches it, it is a doubt."""

    def __init__(self, said: str, why: str) -> None:
        super().__init__(said)
        self.why = why


@dataclass(frozen=True)
class Node:
    """An adapter gets this as its first argument: one node, reached outside every fault."""

    name: str
    params: Mapping[str, Any]
    _ask: Callable[[Call], Answer] = field(repr=False)

    def http(
        self,
        port: str,
        path: str,
        *,
        method: str = "GET",
        json: Any = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """Returns the JSON or the text. Raises Refused on 4xx, and OSError on other failures."""
        known: Any = method.upper()
        answer = self._checked(Call(http=Http(port, path, known, dict(headers or {}), json)))
        try:
            return msgspec.json.decode(answer.body)
        except msgspec.DecodeError:
            return answer.text

    def exec(self, *argv: str, input: str = "") -> str:
        """Returns the output of a command inside the node. Raises Refused if the command fails."""
        return self._checked(Call(exec=list(argv), input=input)).text

    def _checked(self, call: Call) -> Answer:
        try:
            answer = self._ask(call)
        except NoAnswer as error:
            raise ConnectionError(str(error)) from None
        if answer.status == "ok":
            return answer
        said = f"{answer.complaint}: {answer.stderr.decode(errors='replace') or answer.text}"
        if answer.turned_away:
            raise TurnedAway(said, answer.turned_away)
        raise Refused(said) if answer.status == "refused" else ConnectionError(said)


def load_adapters(scenario: Scenario) -> None:
    """Finds a broken adapter before anything starts."""
    for name, call in scenario.target.calls():
        if call.adapter:
            find_function(scenario.folder, name, call)


def find_function(folder: Path, name: str, call: Call) -> Callable[..., Any]:
    match = re.fullmatch(r"(.*?)(?::(\w+))?", call.adapter or "", re.DOTALL)
    assert match
    file, wanted = match[1], match[2] or name.replace("-", "_")
    try:
        function = getattr(_module(folder / file), wanted, None)
    except (Exception, SystemExit) as error:  # A script's own exit must not become ours.
        message = f"{file} cannot be imported: {type(error).__name__}: {error}"
        raise BadInput.at(call.where.at("adapter"), message) from None
    if not callable(function):
        raise BadInput.at(call.where.at("adapter"), f"{file} has no function {wanted}")
    found: Callable[..., Any] = function
    return found


@cache
def _module(path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(f"schedchaos_adapter_{abs(hash(path))}", path)
    if spec is None or spec.loader is None:
        raise ImportError("its name does not end in .py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
