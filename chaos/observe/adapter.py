"""Python in place of an observation or an operation."""

import importlib.util
import re
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from chaos.cluster.base import NoAnswer
from chaos.observe.answer import Answer, Unreadable
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.spec.target import Call, Http


class Refused(Exception):
    """Raise this from an operation that surely did not happen."""


@dataclass(frozen=True)
class Node:
    """The first argument of an adapter: one node, reached outside every fault."""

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
        """The answer's JSON, or its text. Raises Refused on 4xx, and OSError on other failures."""
        known: Any = method.upper()
        answer = self._checked(Call(http=Http(port, path, known, dict(headers or {}), json)))
        try:
            return msgspec.json.decode(answer.body)
        except msgspec.DecodeError:
            return answer.text

    def exec(self, *argv: str, input: str = "") -> str:
        """The output of a command inside the node. Raises Refused if it exits with an error."""
        return self._checked(Call(exec=list(argv), input=input)).text

    def _checked(self, call: Call) -> Answer:
        try:
            answer = self._ask(call)
        except NoAnswer as error:
            raise ConnectionError(str(error)) from None
        if answer.status == "ok":
            return answer
        said = f"{answer.complaint}: {answer.stderr.decode(errors='replace') or answer.text}"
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


def call_function(function: Callable[..., Any], arguments: list[Any], timeout: float) -> Answer:
    """What it returns is read like any other answer."""
    outcome: Future[bytes] = Future()

    def work() -> None:
        try:
            value = function(*arguments)
            value = list(value) if hasattr(value, "__next__") else value
            outcome.set_result(
                value.encode() if isinstance(value, str) else msgspec.json.encode(value)
            )
        except BaseException as error:
            outcome.set_exception(error)

    # Python cannot end a thread, so one that hangs is left behind.
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(timeout)
    if not outcome.done():
        raise NoAnswer(f"no answer within {timeout:.3g}s")
    match outcome.exception():
        case None:
            return Answer("ok", [outcome.result()])
        case Refused() as refusal:
            return Answer("refused", [str(refusal).encode()], "refused")
        case OSError() as failure:
            return Answer("failed", [str(failure).encode()], type(failure).__name__)
        case bug:
            raise Unreadable(f"the adapter raised {type(bug).__name__}: {bug}")
