"""What a node said, and the ways in which that can be of no use."""

from typing import Literal, NamedTuple


class Answer(NamedTuple):
    status: Literal["ok", "refused", "failed"]
    pages: list[bytes]
    complaint: str = ""
    """The HTTP status or the exit status, unless it means success."""
    stderr: bytes = b""
    may_be_empty: bool = False
    """A command with no rows prints nothing, but an HTTP answer with no body is cut short."""
    turned_away: str = ""
    """Why, if the node would not serve us, which says nothing of its health."""
    http_status: int = 0
    """Of an answer that is not `ok`."""
    date: str = ""
    """The Date header."""

    @property
    def body(self) -> bytes:
        return b"\n".join(self.pages)

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


class Failed(Exception):
    """The node gave no valid answer."""


class Standby(Exception):
    """The node is a live follower with no view."""


class Unreadable(Exception):
    """The trouble is ours: the target's mapping, its adapter, our credentials or our process."""
