"""A shape lists all that a value may be, as far as that is known before there is any data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from chaos.spec.patterns import truthy

_MOST_OPTIONS = 1000


class Unknown(Enum):
    SCALAR = "text, a number, a boolean or null"
    ANYTHING = "any value"


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Lists the only words that some field holds."""

    noun: str
    words: tuple[str, ...]
    translations: Mapping[str, str] = field(default_factory=dict)
    """This maps some wrong words to the word that was probably meant."""


@dataclass(frozen=True, eq=False)
class Exactly:
    value: Any
    vocabulary: Vocabulary | None = None


@dataclass(frozen=True, eq=False)
class ListOf:
    """Stands for a list whose items have the given shape. The list may be empty."""

    items: "Shape"


@dataclass(frozen=True, eq=False)
class Record:
    """Stands for a mapping, any of whose keys may be missing."""

    noun: str
    """Error messages use this noun for a key of the record."""
    keys: Mapping[str, "Shape"]
    other_keys: "Shape" = ()


Option = Unknown | Exactly | ListOf | Record
Shape = tuple[Option, ...]

ANYTHING: Shape = (Unknown.ANYTHING,)
SCALAR: Shape = (Unknown.SCALAR,)
NULL: Shape = (Exactly(None),)
TRUE: Shape = (Exactly(True),)
FALSE: Shape = (Exactly(False),)


def one_of(vocabulary: Vocabulary) -> Shape:
    return tuple(Exactly(word, vocabulary) for word in vocabulary.words)


def list_of(items: Shape) -> Shape:
    return (ListOf(items) if items else Exactly([]),)


def union(shapes: Iterable[Shape]) -> Shape:
    distinct = {
        (repr(option.value), option.vocabulary) if isinstance(option, Exactly) else option: option
        for shape in shapes
        for option in shape
    }
    return tuple(distinct.values()) if len(distinct) <= _MOST_OPTIONS else ANYTHING


def when_true(shape: Shape) -> Shape:
    return tuple(each for each in shape if not isinstance(each, Exactly) or truthy(each.value))


def when_false(shape: Shape) -> Shape:
    return union(map(_when_false, shape))


def _when_false(option: Option) -> Shape:
    match option:
        case Exactly(value):
            return () if truthy(value) else (option,)
        case ListOf():
            return (Exactly([]),)
        case Record():
            return (Exactly({}),)
    return tuple(map(Exactly, (None, False, "", [], {})))


def not_null(shape: Shape) -> Shape:
    return tuple(each for each in shape if not isinstance(each, Exactly) or each.value is not None)


def items_of(shape: Shape) -> Shape:
    """Returns the shape of the items of any list that the value may be."""
    return union(map(_items, shape))


def _items(option: Option) -> Shape:
    match option:
        case ListOf(items):
            return items
        case Exactly(list(items)):
            return tuple(map(Exactly, items))
    return ANYTHING if option is Unknown.ANYTHING else ()


def values_of(shape: Shape) -> Shape:
    """Returns the shape of the values of any mapping that the value may be."""
    return union(map(_values, shape))


def _values(option: Option) -> Shape:
    match option:
        case Record(_, keys, other_keys):
            return union([*keys.values(), other_keys, NULL])
        case Exactly(dict(mapping)):
            return tuple(map(Exactly, mapping.values()))
    return ANYTHING if option is Unknown.ANYTHING else ()


def is_list(option: Option) -> bool:
    """Tells whether the option is certain to be a list."""
    return isinstance(option.value, list) if isinstance(option, Exactly) else type(option) is ListOf
