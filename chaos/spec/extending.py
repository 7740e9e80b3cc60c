"""This module merges a target with its base as YAML trees, so each value keeps its position."""

import copy
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chaos.spec.kinds import PLAIN
from chaos.spec.problems import Problems, Where

_NULLS = ("null", "Null", "NULL", "~")
_WAYS = {"http": (), "exec": ("user", "input"), "adapter": (), "proc": ()}
"""This maps each way to ask a node to the keys that only that way takes."""
_JOB_HANDLING = (
    ("observe", "jobs"),
    ("observe", "job"),
    ("operations", "submit"),
    ("operations", "cancel"),
)
_Path = tuple[str, ...]


def extended(base: Where, base_folder: Path, own: Where, problems: Problems) -> Where:
    """Lays `own` over `base`. Relative paths in the result start from the folder of `own`."""
    own = _with(own, {key: item for key, item in own.value.items() if key != "extends"})
    base = _anchored(base, base_folder.resolve())
    _drop_unfit_kinds(base, own, problems)
    return _merged(base, own, (), problems)


def is_null(node: Where) -> bool:
    return node.plain and node.value in _NULLS


def _drop_unfit_kinds(base: Where, own: Where, problems: Problems) -> None:
    """Drops the inherited kinds of job if `own` changes how jobs are handled and has no `kinds`.

    Such a file may be older than the kinds of the target that it extends.
    """
    kinds = _child(base, "kinds")
    changed = [path for path in _JOB_HANDLING if _child(own, path[0]).has(path[1])]
    if own.has("kinds") or not (changed and isinstance(kinds.value, dict)):
        return
    if dropped := [name for name in kinds.value if name != PLAIN]:
        kinds.value = {name: kind for name, kind in kinds.value.items() if name == PLAIN}
        if (workload := _child(base, "workload")).has("kinds"):
            del workload.value["kinds"]
        said = f"this may not suit the inherited kinds of job ({', '.join(dropped)})"
        remedy = "so they are left out; write `kinds: {}` to keep them"
        problems.warn(own.key_at(*changed[0]), f"{said}, {remedy}")


def _merged(base: Where, own: Where, path: _Path, problems: Problems) -> Where:
    if path in (("compose",), ("waivers",)):
        return _with(own, _items(base) + _items(own))
    if not (isinstance(base.value, dict) and isinstance(own.value, dict)):
        return own
    replaced = set(_replaced(own, path))
    merged = {key: item for key, item in base.value.items() if key not in replaced}
    for key, item in own.value.items():
        if key not in base.value:
            if is_null(item) and "json" not in path and path != ("params",):
                problems.unknown(item.key_at(), "key to remove", key, base.value)
            else:
                merged[key] = item
        elif is_null(item):
            merged.pop(key, None)
        elif item.plain and item.value == "":
            problems.add(item.key_at(), f"'{key}' has no value; to remove it, write null")
        else:
            merged[key] = _merged(base.value[key], item, (*path, key), problems)
    return _with(own, merged)


def _replaced(own: Where, path: _Path) -> Iterator[str]:
    """Yields the inherited keys that would contradict the keys of `own`."""
    is_a_kinds_call = len(path) == 3 and path[0] == "kinds" and path[2] in ("submit", "cancel")
    if is_a_kinds_call or (len(path) == 2 and path[0] in ("observe", "operations")):
        ways = [way for way in _WAYS if own.has(way) and own.value[way].value not in _NULLS]
        if ways:
            yield from (key for way in _WAYS.keys() - ways for key in (way, *_WAYS[way]))
            yield "folder"
    elif path[-1:] == ("local",) and own.has("command"):
        yield "folder"


def _anchored(target: Where, folder: Path) -> Where:
    """Returns a copy of the target with absolute paths, which work from any folder."""
    target = _unshared(target)

    def anchor(place: Where) -> None:
        if isinstance(place.value, str) and place.value and not place.value.startswith("${"):
            place.value = os.path.normpath(folder / place.value)

    def run_there(place: Where) -> None:
        anchor(place.value.setdefault("folder", _with(place, ".")))

    for file in _items(_child(target, "compose")):
        anchor(file)
    for node in _values(_child(target, "nodes")):
        if _child(node, "local").has("command"):
            run_there(node.value["local"])
    entries = [*_values(_child(target, "observe")), *_values(_child(target, "operations"))]
    for kind in _values(_child(target, "kinds")):
        entries += [_child(kind, "submit"), _child(kind, "cancel")]
    for call in (call for entry in entries for call in _items(entry)):
        anchor(_child(call, "adapter"))
        for key in ("ca", "cert", "key"):
            anchor(_child(call, "http", "tls", key))
        if call.has("exec") or call.has("adapter"):
            run_there(call)
    return target


def _unshared(node: Where) -> Where:
    """Returns a deep copy, in which YAML aliases no longer share their values."""
    if isinstance(node.value, dict):
        return _with(node, {key: _unshared(item) for key, item in node.value.items()})
    is_list = isinstance(node.value, list)
    return _with(node, list(map(_unshared, node.value)) if is_list else node.value)


def _with(place: Where, value: Any) -> Where:
    node = copy.copy(place)
    node.value = value
    return node


def _child(node: Where, *path: str) -> Where:
    for key in path:
        node = node.value[key] if node.has(key) else Where()
    return node


def _items(node: Where) -> list[Where]:
    return node.value if isinstance(node.value, list) else [node] if node.value else []


def _values(node: Where) -> list[Where]:
    return list(node.value.values()) if isinstance(node.value, dict) else []
