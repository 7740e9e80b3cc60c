"""This module runs JMESPath on a shape, not on data, to find all that the result could be."""

from contextlib import suppress
from itertools import product
from typing import Any

from chaos.spec import shapes as s
from chaos.spec.patterns import Expression
from chaos.spec.problems import unknown
from chaos.spec.shapes import Exactly, ListOf, Option, Record, Shape, Unknown

_Node = dict[str, Any]
_MOST_COMBINATIONS = 2000
_OPERATORS = {"eq": "==", "ne": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
# Conditions are made of these functions. None of them returns more data than it is given.
_COMPUTED = ("abs", "avg", "ends_with", "length", "max", "min", "starts_with", "sum", "to_number")


class ShapeSearch:
    def __init__(self) -> None:
        self.mistakes: list[str] = []
        """Each message tells of a name or a word in the expression that the data never has."""

    def visit(self, node: _Node, shape: Shape) -> Shape:
        if not shape:
            return ()
        children = node["children"]
        match node["type"]:
            case "current" | "identity":
                return shape
            case "literal":
                return (Exactly(node["value"]),)
            case "field":
                return self._field(node["value"], shape)
            case "subexpression" | "index_expression" | "pipe" | "key_val_pair":
                for child in children:
                    shape = self.visit(child, shape)
                return shape
            case "index":
                return s.union([s.items_of(shape), s.NULL])
            case "slice":
                return _list_from(shape, s.items_of(shape))
            case "flatten":
                base = self.visit(children[0], shape)
                items = s.items_of(base)
                flat = tuple(each for each in items if not s.is_list(each))
                return _list_from(base, s.union([flat, s.items_of(items)]))
            case "projection" | "filter_projection":
                base = self.visit(children[0], shape)
                items = s.items_of(base)
                if children[2:] and not s.when_true(self.visit(children[2], items)):
                    items = ()
                return _list_from(base, s.not_null(self.visit(children[1], items)))
            case "value_projection":
                values = s.values_of(self.visit(children[0], shape))
                return s.list_of(s.not_null(self.visit(children[1], values))) + s.NULL
            case "multi_select_list":
                return s.list_of(s.union(self.visit(each, shape) for each in children)) + s.NULL
            case "multi_select_dict":
                keys = {each["value"]: self.visit(each, shape) for each in children}
                return (Record("key", keys), *s.NULL)
            case "or_expression" | "and_expression" | "not_expression":
                return self._logic(node["type"], [self.visit(each, shape) for each in children])
            case "comparator":
                left, right = (self.visit(each, shape) for each in children)
                return self._compare(node["value"], left, right)
            case "function_expression":
                return self._call(node["value"], children, shape)
        return s.ANYTHING

    def _field(self, name: str, shape: Shape) -> Shape:
        found = s.union(_lookup(name, option) for option in shape)
        if not found:
            records = [option for option in shape if isinstance(option, Record)]
            if records:
                self.mistakes.append(unknown(records[0].noun, name, records[0].keys))
            elif any(isinstance(option, ListOf) for option in shape):
                self.mistakes.append(f"a list has no field '{name}'; did you mean '[].{name}'?")
            elif s.when_true(shape):
                self.mistakes.append(f"a single value has no field '{name}'")
        return s.union([found, s.NULL])

    def _logic(self, kind: str, operands: list[Shape]) -> Shape:
        true, false = s.when_true(operands[0]), s.when_false(operands[0])
        if kind == "or_expression":
            return s.union([true, operands[1] if false else ()])
        if kind == "and_expression":
            return s.union([false, operands[1] if true else ()])
        return (s.FALSE if true else ()) + (s.TRUE if false else ())

    def _compare(self, operator: str, left: Shape, right: Shape) -> Shape:
        if operator in ("eq", "ne"):
            self._spellcheck(left, right)
        elif not (s.not_null(left) and s.not_null(right)):
            return s.NULL
        computed = _computed(f"@[0] {_OPERATORS[operator]} @[1]", [left, right])
        return s.TRUE + s.FALSE + s.NULL if computed is None else computed

    def _spellcheck(self, left: Shape, right: Shape) -> None:
        for field, typed in ((left, right), (right, left)):
            vocabularies = {getattr(each, "vocabulary", None) for each in s.not_null(field)}
            if len(vocabularies) != 1 or (vocabulary := vocabularies.pop()) is None:
                continue
            for option in typed:
                match option:
                    case Exactly(str(word), None) if word not in vocabulary.words:
                        self.mistakes.append(_unknown_word(word, vocabulary))

    def _call(self, name: str, children: list[_Node], shape: Shape) -> Shape:
        given = [self.visit(each, shape) for each in children]
        if name in ("map", "sort_by", "max_by", "min_by"):
            function, place = (children[0], 1) if name == "map" else (children[1], 0)
            items = s.items_of(given[place])
            if function["type"] != "expref":
                return s.ANYTHING
            results = self.visit(function["children"][0], items)
            if name in ("max_by", "min_by"):
                return s.union([items, s.NULL])
            return s.list_of(results if name == "map" else items)
        if name == "values":
            return s.list_of(s.values_of(given[0]))
        if name == "contains":
            return self._contains(*given)
        if name not in _COMPUTED:
            return s.ANYTHING
        arguments = ", ".join(f"@[{index}]" for index in range(len(given)))
        computed = _computed(f"{name}({arguments})", given)
        return s.SCALAR if computed is None else computed

    def _contains(self, subject: Shape, sought: Shape) -> Shape:
        if all(map(s.is_list, s.not_null(subject))):
            items = s.items_of(subject)
            self._spellcheck(items, sought)
            # JMESPath's `contains` compares as Python does, so 1 equals true.
            computed = _computed("contains([@[0]], @[1])", [items, sought])
        else:
            computed = _computed("contains(@[0], @[1])", [subject, sought])
        return s.TRUE + s.FALSE if computed is None else s.union([computed, s.FALSE])


def _lookup(name: str, option: Option) -> Shape:
    match option:
        case Record(_, keys, other_keys):
            return keys.get(name, other_keys)
        case Exactly(dict(mapping)):
            return (Exactly(mapping.get(name)),)
    return s.ANYTHING if option is Unknown.ANYTHING else ()


def _list_from(base: Shape, items: Shape) -> Shape:
    """Returns the shape of a list of `items` made from `base`, which is null for a non-list."""
    return s.list_of(items) + (() if all(map(s.is_list, base)) else s.NULL)


def _computed(expression: str, arguments: list[Shape]) -> Shape | None:
    """Returns the result for each choice of arguments, or None if they are many or unknown."""
    values, combinations = [], 1
    for shape in arguments:
        values.append([option.value for option in shape if isinstance(option, Exactly)])
        combinations *= len(shape)
        if len(values[-1]) < len(shape) or combinations > _MOST_COMBINATIONS:
            return None
    results = []
    for choice in product(*values):
        with suppress(ValueError, TypeError, ArithmeticError):  # An error selects nothing.
            results.append((Exactly(Expression(expression).search(list(choice))),))
    return s.union(results)


def _unknown_word(word: str, vocabulary: s.Vocabulary) -> str:
    if meant := vocabulary.translations.get(word):
        return f"unknown {vocabulary.noun} '{word}'; did you mean '{meant}'?"
    return unknown(vocabulary.noun, word, vocabulary.words)
