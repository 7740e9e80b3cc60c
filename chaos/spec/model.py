"""This module is the base of all models. Annotations drive reading, writing and the schema."""

from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, NamedTuple, Union, get_args, get_origin

import msgspec

from chaos.spec.problems import NOWHERE, Where


class Model(msgspec.Struct, kw_only=True):
    SHORT: ClassVar[str] = ""
    """A bare value stands for this key: `start: old` is short for `start: {nodes: old}`."""
    INLINE: ClassVar[str] = ""
    """This field's keys are written beside the model's other keys, not under a key of their own."""
    where: Where = NOWHERE


class Tagged(Model):
    """A subclass is a family of models, each written as `{kind: settings}` or as the bare kind."""

    KIND: ClassVar[str] = ""
    NOUN: ClassVar[str] = ""

    @classmethod
    @cache
    def kinds(cls) -> dict[str, type["Tagged"]]:
        found = {cls.KIND: cls} if cls.KIND else {}
        for child in cls.__subclasses__():
            found |= child.kinds()
        return found


class Keyed(dict[str, Any]):
    """In this mapping, each key decides the type of its value."""

    NOUN: ClassVar[str]
    TYPES: ClassVar[dict[str, Any]]

    @classmethod
    def others(cls) -> dict[str, Any]:
        """Returns the types of further keys, which are slower to look up than `TYPES`."""
        return {}


class Field(NamedTuple):
    name: str
    type: Any
    doc: str
    default: Callable[[], Any] | None


@cache
def fields(model: type[Model]) -> dict[str, Field]:
    """Returns a model's fields by their YAML keys."""
    hints: dict[str, Any] = {}
    for base in reversed(model.__mro__):
        hints |= getattr(base, "__annotations__", {})
    names = model.__struct_fields__
    defaults = dict(zip(reversed(names), reversed(model.__struct_defaults__), strict=False))
    found = {}
    for name, hint in hints.items():
        if get_origin(hint) is Annotated:
            kind, doc = get_args(hint)
            default = _maker(defaults.get(name, msgspec.NODEFAULT))
            found[name.rstrip("_")] = Field(name, kind, doc, default)
    return found


def _maker(default: Any) -> Callable[[], Any] | None:
    if default is msgspec.NODEFAULT:
        return None
    return getattr(default, "factory", lambda: default)


def choices(kind: Any) -> list[Any]:
    """Returns the members of a union, without None."""
    if get_origin(kind) in (Union, UnionType):
        return [member for member in get_args(kind) if member is not NoneType]
    return [kind]


def is_a(kind: Any, base: type) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, base)
