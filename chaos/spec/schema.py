"""This module makes a JSON Schema for editors from the models."""

from typing import Any, Literal, get_args, get_origin

from chaos.spec.dump import to_data
from chaos.spec.model import Keyed, Model, Tagged, choices, fields, is_a
from chaos.spec.units import Scalar

Schema = dict[str, Any]

# An editor's YAML parser types scalars that we read as text.
_ANY_SCALAR = {"type": ["string", "number", "boolean"]}
_PLAIN: dict[Any, Schema] = {
    Any: {},
    str: _ANY_SCALAR,
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
}


def json_schema(model: type[Model]) -> Schema:
    definitions: Schema = {}
    whole = _object(model, definitions)
    if "extends" in fields(model):
        # A file with `extends` holds only changes, so any part of it may be missing or null.
        keys = whole["properties"].items()
        named = {key: {"description": each["description"]} for key, each in keys}
        whole = _closed(named) | {"if": {"required": ["extends"]}, "else": whole}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": f"schedchaos {model.__name__.lower()}",
        **whole,
        "definitions": definitions,
    }


def _schema(kind: Any, definitions: Schema) -> Schema:
    if len(members := choices(kind)) > 1:
        return {"anyOf": [_schema(member, definitions) for member in members]}
    (kind,) = members
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is list:
        items = _schema(arguments[0], definitions)
        return {"anyOf": [{"type": "array", "items": items}, {"allOf": [items, _ANY_SCALAR]}]}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(arguments[1], definitions)}
    if is_a(kind, Keyed):
        types = kind.TYPES | kind.others()
        return _closed({name: _schema(each, definitions) for name, each in types.items()})
    if is_a(kind, Scalar):
        return {"type": ["string", "number"], "title": kind.EXPECTED}
    if not is_a(kind, Model):
        return _PLAIN[kind]
    if kind.__name__ not in definitions:
        definitions[kind.__name__] = {}
        definitions[kind.__name__] = _definition(kind, definitions)
    return {"$ref": f"#/definitions/{kind.__name__}"}


def _definition(model: Any, definitions: Schema) -> Schema:
    if is_a(model, Tagged) and not model.KIND:
        bare = [name for name, kind in model.kinds().items() if not _required(kind)]
        return {
            "anyOf": [_closed(_kinds(model, definitions)) | {"maxProperties": 1}, {"enum": bare}]
        }
    full = _object(model, definitions)
    if model.SHORT:
        return {"anyOf": [full, _schema(fields(model)[model.SHORT].type, definitions)]}
    return full


def _kinds(family: type[Tagged], definitions: Schema) -> Schema:
    return {
        name: {"description": kind.__doc__, "allOf": [_schema(kind, definitions)]}
        for name, kind in family.kinds().items()
    }


def _object(model: type[Model], definitions: Schema) -> Schema:
    properties: Schema = {}
    for key, field in fields(model).items():
        if key == model.INLINE:
            properties |= _kinds(field.type, definitions)
            continue
        properties[key] = {"description": field.doc, "allOf": [_schema(field.type, definitions)]}
        if field.default and (default := to_data(field.default())) not in (None, "", [], {}):
            properties[key]["default"] = default
    return _closed(properties) | {"description": model.__doc__ or "", "required": _required(model)}


def _required(model: type[Model]) -> list[str]:
    return [
        key for key, field in fields(model).items() if not field.default and key != model.INLINE
    ]


def _closed(properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "patternProperties": {"^x-": {}},
        "additionalProperties": False,
    }
