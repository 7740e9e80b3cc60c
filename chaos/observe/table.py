"""A table cuts an answer into rows, which stay bytes until someone needs their fields."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
from jmespath.exceptions import JMESPathError

from chaos.observe.answer import Answer, Unreadable
from chaos.observe.matching import LineMatcher
from chaos.observe.projection import projector
from chaos.spec.calls import Call, Observation
from chaos.spec.patterns import Expression

_any = msgspec.json.Decoder()
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_elements = msgspec.json.Decoder(list[msgspec.Raw]).decode
_encode = msgspec.json.Encoder().encode
_BROKEN = (ValueError, RecursionError)


def decode(page: bytes) -> Any:
    """Decodes JSON, or JSON Lines as a list."""
    page = page.removeprefix(b"\xef\xbb\xbf")
    try:
        return _any.decode(page)
    except _BROKEN:
        # One job's badly encoded name must not hide all the others.
        page = page.decode(errors="replace").encode()
    try:
        values = _any.decode_lines(page)
    except _BROKEN as error:
        said = page[:2000].decode(errors="replace")
        raise Unreadable(f"the answer is not JSON ({error}): {said}") from None
    return values[0] if len(values) == 1 else values


def search(expression: Expression, data: Any) -> Any:
    try:
        return expression.search(data)
    except (JMESPathError, TypeError) as error:
        raise Unreadable(f"cannot evaluate {expression}: {error}") from None


def document(call: Call, page: bytes) -> Any:
    """Returns what `when` and `id` look at: the first match of `lines`, the JSON, or the text."""
    if call.lines:
        lines = page.decode(errors="replace").splitlines()
        matches = map(LineMatcher(call.lines).groups, map(str.rstrip, lines))
        return next((groups for groups in matches if groups is not None), None)
    try:
        return decode(page)
    except Unreadable:
        return page.decode(errors="replace").strip()


class Table:
    def __init__(self, entry: Observation, defaults: Iterable[str]) -> None:
        """A field in `defaults` that the entry does not map is looked up under its own name."""
        self._entry = entry
        self._matcher: LineMatcher | None = None
        names = [*defaults, *entry.named_fields]
        fields = {name: entry.fields.get(name) or Expression(name) for name in names}
        self._getters = {name: _getter(expression) for name, expression in fields.items()}
        self._keyed = any("_key" in re.split(r"\W", each) for each in entry.fields.values())
        self._rows_are_lines = bool(entry.lines and not entry.items)
        path = entry.items.path if entry.items else []
        is_plain = not (entry.lines or entry.adapter or self._keyed)
        self._project = projector(path, fields.values()) if is_plain and path is not None else None

    def trimmed(self, answer: Answer) -> list[bytes]:
        """Splits like `split`, but where possible leaves out of each row what no field reads."""
        if self._project:
            with suppress(*_BROKEN):
                return list(chain.from_iterable(map(self._project, answer.pages)))
        return self.split(answer)

    def split(self, answer: Answer) -> list[bytes]:
        if self._entry.lines:
            self._matcher = LineMatcher(self._entry.lines)
        rows: list[bytes] = []
        for page in answer.pages:
            if page and not page.isspace():
                rows += self._split(page)
            elif not (answer.may_be_empty or self._entry.lines):
                raise Unreadable("the answer is empty")
        return rows

    def fields(self, row: bytes) -> dict[str, Any]:
        item = self._line(row) if self._rows_are_lines else decode(row)
        found = {name: get(item) for name, get in self._getters.items()}
        return item | found if self._entry.adapter and isinstance(item, dict) else found

    def read(self, answer: Answer) -> list[dict[str, Any]]:
        return [self.fields(row) for row in self.split(answer)]

    def _split(self, page: bytes) -> list[bytes]:
        items = self._entry.items
        if self._entry.lines:
            lines = [line for line in map(bytes.rstrip, page.splitlines()) if line]
            return self._select([self._line(line) for line in lines]) if items else lines
        path = items.path if items else []
        if path is not None and not self._keyed:
            try:
                part: Any = page
                for key in path:
                    part = _members(part)[key]
                return list(map(bytes, _elements(part)))
            except (*_BROKEN, KeyError):
                pass  # The slow way reads more shapes, and says what is wrong.
        return self._select(decode(page))

    def _select(self, data: Any) -> list[bytes]:
        items = self._entry.items
        found = search(items, data) if items else data
        if found is None and (not items or _holds_null(data, items.path)):
            return []  # Go writes an empty list as null.
        if isinstance(found, dict):
            found = [_with_key(*each) for each in found.items()] if self._keyed else [found]
        if not isinstance(found, list):
            place = f"`items: {items}` finds no list in" if items else "there is no list in"
            raise Unreadable(f"{place} the answer: {_encode(data)[:2000].decode(errors='replace')}")
        return list(map(_encode, found))

    def _line(self, line: bytes) -> dict[str, Any]:
        assert self._matcher
        text = line.decode(errors="replace")
        if (groups := self._matcher.groups(text)) is not None:
            return groups
        raise Unreadable(f"a line does not match `lines`: {text[:2000]}")


def _with_key(key: str, value: Any) -> dict[str, Any]:
    return (value if isinstance(value, dict) else {}) | {"_key": key, "_value": value}


def _holds_null(data: Any, path: list[str] | None) -> bool:
    for key in path or ():
        if not isinstance(data, dict) or key not in data:
            return False
        data = data[key]
    return data is None


def _getter(expression: Expression) -> Callable[[Any], Any]:
    if (path := expression.path) is None:
        return lambda item: search(expression, item)

    def follow(item: Any) -> Any:
        for key in path:
            item = item.get(key) if isinstance(item, dict) else None
        return item

    return follow
