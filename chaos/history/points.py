"""The messages and syncs at which a node can be held."""

from typing import Literal, NamedTuple

Side = Literal["request", "reply", "sync"]
HOLD = "hold"
"""The kind of fault as which a held message is recorded."""


class Message(NamedTuple):
    side: Side
    node: str
    """It opened the connection, or it syncs."""
    to: str
    """The other end of the connection. A sync has none."""
    name: str
    """For a sync, that of its file."""
