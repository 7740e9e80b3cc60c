"""A node can be held at these messages and syncs."""

from typing import Literal, NamedTuple

Side = Literal["request", "reply", "sync"]
HOLD = "hold"
"""A held message is recorded as a fault of this kind."""


class Message(NamedTuple):
    side: Side
    node: str
    """This node opened the connection, or syncs."""
    to: str
    """This is the other end of the connection. A sync has none."""
    name: str
    """A sync has the name of its file."""
