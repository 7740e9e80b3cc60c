"""This module cuts JSON rows down to the keys that a target reads, at the speed of the decoder.

What is left of a row is then the same from poll to poll, even if it holds a running clock.
"""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from chaos.spec.patterns import Expression

_encode = msgspec.json.Encoder().encode


def projector(
    items: list[str], expressions: Iterable[Expression]
) -> Callable[[bytes], list[bytes]] | None:
    """Returns a function that trims a page's rows, or None if an expression may read any key.

    The function raises ValueError on a page of another shape.
    """
    paths: list[list[str]] = []
    for expression in expressions:
        if (read := expression.paths_read) is None:
            return None
        paths += read
    row = _keeping(paths)
    shape: Any = list[row]  # type: ignore[valid-type]
    for key in reversed(items):
        shape = msgspec.defstruct("Page", [("inner", shape)], rename={"inner": key})
    decode = msgspec.json.Decoder(shape).decode

    def project(page: bytes) -> list[bytes]:
        found = decode(page)
        for _ in items:
            found = found.inner
        return list(map(_encode, found))

    return project


def _keeping(paths: list[list[str]]) -> type:
    """Returns a type that holds what is at these paths as it was written, and skips all else."""
    names = {f"key{number}": key for number, key in enumerate(dict.fromkeys(x[0] for x in paths))}
    fields = []
    for name, key in names.items():
        rests = [path[1:] for path in paths if path[0] == key]
        kept = _keeping(rests) | None if all(rests) else msgspec.Raw
        fields.append((name, kept, msgspec.UNSET))
    return msgspec.defstruct("Row", fields, rename=names, gc=False)
