"""This module turns a YAML tree into models. The model, not YAML, decides each scalar's type."""

import json
import re
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

from chaos.spec.model import Keyed, Model, Tagged, choices, fields, is_a
from chaos.spec.problems import Problems, Where
from chaos.spec.source import from_python
from chaos.spec.units import Scalar, number, whole_number

_T = TypeVar("_T")
_BAD: Any = object()
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SHAPES: dict[type, str] = {str: "a single value", list: "a list", dict: "a mapping"}


def bind(kind: type[_T], node: Where, problems: Problems) -> _T | None:
    """Builds what it can, so that later stages can add their problems to the same report."""
    value = _Binder(problems).value(kind, node)
    return None if value is _BAD else cast(_T, value)


def build(kind: type[_T], data: Any) -> _T:
    """Builds a model from plain Python data."""
    problems = Problems()
    value = bind(kind, from_python(data), problems)
    problems.raise_errors()
    return cast(_T, value)


def loose_scalar(text: str) -> Any:
    """Reads unquoted text as a JSON value only if that value would be written back the same."""
    if text in ("true", "false", "null") or re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d+)?", text):
        value = json.loads(text)
        if json.dumps(value) == text:
            return value
    return text


def _shape(kind: Any) -> Any:
    if get_origin(kind) in (list, dict):
        return cast(type, get_origin(kind))
    return dict if is_a(kind, Model) or is_a(kind, Keyed) else str


def _is_blank(node: Where) -> bool:
    return node.plain and node.value == ""


class _Binder:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems

    def value(self, kind: Any, node: Where) -> Any:
        if kind is Any:
            return self._loose(node)
        members = choices(kind)
        kind = next((each for each in members if _shape(each) is type(node.value)), members[0])
        if is_a(kind, Tagged) and not kind.KIND:
            return self._tagged(kind, node)
        if is_a(kind, Model):
            return self._model(kind, node)
        shape = _shape(kind)
        if shape is not str and _is_blank(node):
            return kind()
        if shape is list and isinstance(node.value, str) and "," not in node.value:
            return self._list(kind, [node])
        if not isinstance(node.value, shape):
            wanted = " or ".join(dict.fromkeys(_SHAPES[_shape(each)] for each in members))
            return self._fail(node, f"expected {wanted} here, not {_SHAPES[type(node.value)]}")
        if shape is list:
            return self._list(kind, node.value)
        return self._mapping(kind, node) if shape is dict else self._scalar(kind, node)

    def _fail(self, node: Where, message: str) -> Any:
        self._problems.add(node, message)
        return _BAD

    def _unknown(self, node: Where, noun: str, name: str, known: Any) -> Any:
        self._problems.unknown(node, noun, name, known)
        return _BAD

    def _loose(self, node: Where) -> Any:
        if isinstance(node.value, dict):
            return {key: self._loose(item) for key, item in node.value.items()}
        if isinstance(node.value, list):
            return [self._loose(item) for item in node.value]
        return loose_scalar(node.value or "null") if node.plain else node.value

    def _scalar(self, kind: Any, node: Where) -> Any:
        text: str = node.value
        if _is_blank(node):
            return self._fail(node.key_at(), "a value is missing here")
        if get_origin(kind) is Literal:
            word = text.lower()
            known = {choice.lower(): choice for choice in get_args(kind)}
            return known.get(word) or self._unknown(node, "value", text, known.values())
        if kind is bool:
            if text.lower() in _BOOLEANS:
                return _BOOLEANS[text.lower()]
            return self._fail(node, f"'{text[:80]}' is not true or false")
        try:
            if is_a(kind, Scalar):
                return kind.parse(text)
            return whole_number(text) if kind is int else number(text) if kind is float else text
        except ValueError as error:
            return self._fail(node, str(error))

    def _list(self, kind: Any, nodes: list[Where]) -> list[Any]:
        items = [self.value(get_args(kind)[0], item) for item in nodes]
        return [item for item in items if item is not _BAD]

    def _mapping(self, kind: Any, node: Where) -> Any:
        result = kind()
        for key, item in node.value.items():
            if not isinstance(result, Keyed):
                value = self.value(get_args(kind)[1], item)
            elif key in (types := kind.TYPES if key in kind.TYPES else kind.TYPES | kind.others()):
                value = self.value(types[key], item)
            else:
                value = self._unknown(item.key_at(), kind.NOUN, key, types)
            if value is not _BAD:
                result[key] = value
        return result

    def _tagged(self, family: type[Tagged], node: Where) -> Any:
        kinds = family.kinds()
        if isinstance(node.value, str):
            name, body = node.value, Where(node.source, node.line, node.column, {})
        elif isinstance(node.value, dict) and len(node.value) == 1:
            ((name, body),) = node.value.items()
        else:
            keys = list(node.value) if isinstance(node.value, dict) else []
            message = f"a {family.NOUN} has exactly one key, such as `kill: {{nodes: leader}}`"
            if len(keys) > 1:
                node = node.key_at(keys[1])
                message += f"; indent '{keys[1]}' under '{keys[0]}', or start a new item with -"
            return self._fail(node, message)
        if name not in kinds:
            return self._unknown(body.key_at(), family.NOUN, name, kinds)
        return self._model(kinds[name], body)

    def _model(self, model: type[Model], node: Where) -> Any:
        known = fields(model)
        given = self._given(model, node)
        if given is _BAD:
            return _BAD
        values = {}
        misspelt = False
        for key, item in given.items():
            if key in known:
                values[key] = self.value(known[key].type, item)
            elif not key.startswith("x-"):
                self._unknown(item.key_at(), "key", key, known)
                misspelt = True
        values = {key: value for key, value in values.items() if value is not _BAD}
        missing = [key for key, field in known.items() if not field.default and key not in values]
        for key in missing:
            if key not in given and not misspelt:
                self._fail(node.key_at(), f"'{key}' is missing: {known[key].doc}")
        if missing:
            return _BAD
        return model(where=node, **{known[key].name: value for key, value in values.items()})

    def _given(self, model: type[Model], node: Where) -> Any:
        """Returns the keys written for a model, with its short and inline forms spelled out."""
        known = fields(model)
        if _is_blank(node):
            return {}
        if not isinstance(node.value, dict):
            if model.SHORT or model.INLINE:
                return {model.SHORT or model.INLINE: node}
            hint = (
                f"a mapping with keys such as {', '.join(list(known)[:3])}" if known else "nothing"
            )
            return self._fail(node, f"expected {hint} here")
        if not model.INLINE:
            return node.value
        beside = known.keys() - {model.INLINE}
        own = {key: item for key, item in node.value.items() if key in beside}
        rest = {key: item for key, item in node.value.items() if key not in beside}
        return own | {model.INLINE: Where(node.source, node.line, node.column, rest)}
