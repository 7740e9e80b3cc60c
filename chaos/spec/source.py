"""This module reads YAML into a tree of positioned nodes, leaving every scalar as typed."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from chaos.spec.problems import BadInput, Problems, Source, Where

MAX_BYTES = 1 << 20
MAX_DEPTH = 64
MAX_NODES = 100_000
CURLY_QUOTES = ("\u201c", "\u2018", "\u201e")

_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_NOT_YAML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_ODD_SPACE = "\u00a0\u2007\u202f\u3000"
_PASTED_SPACE = re.compile(rf"^[ {_ODD_SPACE}-]*[{_ODD_SPACE}]|^[ -]*+[\w-]+:[{_ODD_SPACE}]")


def read_yaml(path: Path, problems: Problems) -> Where:
    place = Where(Source(str(path), []))
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput.at(place, f"cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise BadInput.at(place, "the file is larger than the limit of 1 MiB")
    return parse_yaml(_decode(data, str(path)), str(path), problems)


def parse_yaml(text: str, path: str, problems: Problems) -> Where:
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    source = Source(path, text.split("\n"))
    for number, line in enumerate(source.lines, 1):
        if odd := _NOT_YAML.search(line):
            place = Where(source, number, odd.start() + 1)
            raise BadInput.at(place, f"the control character {odd[0]!a} cannot be in YAML")
        if not line.isascii() and (odd := _PASTED_SPACE.match(line)):
            place = Where(source, number, odd.end())
            raise BadInput.at(place, "a no-break space stands where YAML needs a plain space")
    try:
        return _Composer(source, yaml.parse(text, Loader=_Loader), problems).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(source, error) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise BadInput.at(Where(source), f"not valid YAML: {error}") from None


def from_python(value: Any) -> Where:
    """Builds a tree for data that did not come from YAML, such as stored JSON."""
    if isinstance(value, dict):
        return Where(value={str(key): from_python(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return Where(value=[from_python(item) for item in value])
    typed = isinstance(value, bool | int | float | None)
    node = Where(value="" if value is None else str(value).lower() if typed else str(value))
    node.plain = typed
    return node


def _decode(data: bytes, path: str) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and data[:4].count(0) == 2:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding, "replace").split("\n")
        source = Source(path, data.decode(encoding, "replace").split("\n"))
        place = Where(source, len(before), len(before[-1]) + 1)
        raise BadInput.at(place, f"this is not {encoding.upper()}; save it as UTF-8") from None


def _syntax_error(source: Source, error: yaml.MarkedYAMLError) -> BadInput:
    mark = error.problem_mark or error.context_mark
    line, column = (mark.line + 1, mark.column + 1) if mark else (1, 1)
    text = source.lines[min(line, len(source.lines)) - 1][:2000]
    message = f"not valid YAML: {error.problem}"
    if re.match(r"[ -]*\t", text):
        message = "this line is indented with a tab; YAML needs spaces"
    elif text.startswith("```"):
        message = "this is a Markdown code fence, not YAML; remove the lines with ```"
    elif re.search(r"[\[{][^\"']*\$\{", text):
        message += '; inside [...] or {...}, quote a placeholder: "${...}"'
    elif "nesting depth" in message:  # libyaml reads ahead, and may reach its own limit first.
        message = _TOO_DEEP
    elif "alias" in (error.context or ""):
        message += "; quote a value that starts with *"
    elif error.context and error.context_mark and error.context_mark.line + 1 != line:
        message += f" ({error.context} from line {error.context_mark.line + 1})"
    return BadInput.at(Where(source, line, column), message)


class _Composer:
    def __init__(self, source: Source, events: Iterator[Any], problems: Problems) -> None:
        self._source, self._events, self._problems = source, events, problems
        self._anchors: dict[str, tuple[Where, int, int]] = {}
        self._size = 0
        self._deepest = 0

    def document(self) -> Where:
        roots = [
            self._node(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        roots = [root for root in roots if root.value != ""]
        if not roots:
            raise BadInput.at(Where(self._source), "the file is empty")
        if len(roots) > 1:
            raise BadInput.at(roots[1], "a second YAML document starts here; a file holds one")
        return roots[0]

    def _node(self, event: Any, depth: int) -> Where:
        node = Where(self._source, event.start_mark.line + 1, event.start_mark.column + 1)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(node, str(event.anchor), depth)
        size_before, deepest_before, self._deepest = self._size, self._deepest, 0
        self._grow(node, 1 + len(getattr(event, "value", "")) // 100, depth)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self._problems.add(node, "YAML reads a leading ! as a tag; put the value in quotes")
        if isinstance(event, yaml.ScalarEvent):
            node.value, node.plain = event.value, not event.style and event.tag is None
            if node.plain and event.value.startswith(CURLY_QUOTES):
                self._problems.add(node, "curly quotes are not quotes in YAML; type \" or '")
        elif isinstance(event, yaml.SequenceStartEvent):
            node.value = list(self._children(depth))
        else:
            node.value = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = (node, self._size - size_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _alias(self, node: Where, anchor: str, depth: int) -> Where:
        if anchor not in self._anchors:
            raise BadInput.at(node, f"no anchor &{anchor} above; quote a value that starts with *")
        original, size, height = self._anchors[anchor]
        self._grow(node, size, depth + height)
        node.value, node.plain = original.value, original.plain
        return node

    def _grow(self, node: Where, size: int, depth: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise BadInput.at(node, _TOO_DEEP)
        if self._size > MAX_NODES:
            raise BadInput.at(node, f"more than the limit of {MAX_NODES:,} values, with aliases")

    def _children(self, depth: int) -> Iterator[Where]:
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield self._node(event, depth + 1)

    def _mapping(self, depth: int) -> dict[str, Where]:
        own: dict[str, Where] = {}
        merged: dict[str, Where] = {}
        children = self._children(depth)
        for key in children:
            value = next(children)
            value.key = key
            if not isinstance(key.value, str):
                self._problems.add(key, "a key must be text; quote a value that starts with {")
            elif key.value == "<<" and key.plain:
                for parent in value.value if isinstance(value.value, list) else [value]:
                    if isinstance(parent.value, dict):
                        merged |= {k: v for k, v in parent.value.items() if k not in merged}
                    else:
                        self._problems.add(parent, "<< merges mappings only")
            elif key.value in own:
                first = own[key.value].key_at().line
                self._problems.add(
                    key, f"duplicate key '{key.value}'; the first is on line {first}"
                )
            else:
                own[key.value] = value
        return merged | own
