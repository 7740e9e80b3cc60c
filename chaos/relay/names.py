"""A message's name is the same from run to run, and holds no payload."""

import re

EMPTY = " (empty)"
"""This ends the name of an answer that has nothing in it."""
_LONGEST = 120
_ID = re.compile(
    r"""
      chaos-\d+(?:\.[\w-]+)*  # One of our jobs, or a child of one.
    | [0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}
    | (?<![A-Za-z0-9])(?!v\d(?![A-Za-z0-9]))(?:[A-Za-z]*\d[A-Za-z0-9]*|[A-Za-z]{24,})
    | [^ -~]+\d*
    """,
    re.VERBOSE,
)
_IDS = re.compile(r"\*(?:[-_.:@]?\*)+")


def masked(text: bytes) -> str:
    """Each word that may be an id becomes a star. A version such as `v2` stays."""
    return _IDS.sub("*", _ID.sub("*", text[: 2 * _LONGEST].decode("latin-1")))


def named(*parts: str) -> str:
    return " ".join(filter(None, parts))[:_LONGEST]
