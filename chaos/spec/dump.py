"""This module writes a model back as plain data, or as YAML that reads as the same model."""

from typing import Any

import yaml

from chaos.spec.model import Model, Tagged, choices, fields
from chaos.spec.source import CURLY_QUOTES
from chaos.spec.units import Count, Scalar


def to_data(value: Any) -> Any:
    if isinstance(value, Count) and value.low == value.high:
        return value.low
    if isinstance(value, Scalar):
        return "".join(str(value))  # The join gives a plain str, even for a subclass of str.
    if isinstance(value, Model):
        return _tagged(value) if isinstance(value, Tagged) else _model(value)
    if isinstance(value, dict):
        return {key: to_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_data(item) for item in value]
    return value


def _model(model: Model) -> Any:
    data: Any = {}
    for key, field in fields(type(model)).items():
        value = getattr(model, field.name)
        # A default that was typed out still overrides the target's setting.
        if value is not None and (
            not field.default or value != field.default() or model.where.has(key)
        ):
            # Where only one kind of step fits, as in a target's `ready`, its name is left out.
            untagged = isinstance(value, Tagged) and type(value) in choices(field.type)
            data[key] = _model(value) if untagged else to_data(value)
    if model.INLINE:
        inner = data.pop(model.INLINE)
        data = (inner if isinstance(inner, dict) else {inner: {}}) | data
    if list(data) == [model.SHORT] and not isinstance(data[model.SHORT], dict):
        data = data[model.SHORT]
    return data


def _tagged(model: Tagged) -> Any:
    data = _model(model)
    return {model.KIND: data} if data != {} else model.KIND


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_dict(self, data: Any) -> yaml.MappingNode:
        is_step = len(data) == 1 and next(iter(data)) in Tagged.kinds()
        short = len(str(data)) < 90 and "steps" not in data and not is_step
        return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style=short or None)

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        node = super().represent_list(data)
        for item in node.value:
            if isinstance(item, yaml.MappingNode) and len(item.value) == 1:
                item.flow_style = False
        return node

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # The reader would take an unquoted curly quote for a mistyped quote.
        style = '"' if data.startswith(CURLY_QUOTES) else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(dict, _Dumper.represent_dict)
_Dumper.add_representer(list, _Dumper.represent_list)


def to_yaml(model: Model) -> str:
    return yaml_of(to_data(model))


def yaml_of(data: Any) -> str:
    return yaml.dump(
        data,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=100,
    )


def in_words(value: Any) -> str:
    """Writes a step or a setting on one line, as it could be typed."""
    data = to_data(value)
    if isinstance(value, Tagged) and isinstance(data, dict):
        body = data[value.KIND]
        if isinstance(body, dict):
            body = {key: item for key, item in body.items() if key != "draw"}
            body = body[value.SHORT] if list(body) == [value.SHORT] else body
        return f"{value.KIND}: {in_words(body)}" if body != {} else value.KIND
    if isinstance(data, dict):
        return "{" + ", ".join(f"{key}: {in_words(item)}" for key, item in data.items()) + "}"
    if isinstance(data, list):
        return "[" + ", ".join(map(in_words, data)) + "]"
    return str(data).lower() if isinstance(data, bool) else str(data)
