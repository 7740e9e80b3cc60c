"""This module models what a node said, and the ways in which that can be of no use."""

from typing import Literal, NamedTuple


class Answer(NamedTuple):
    status: Literal["ok", "refused", "failed"]
    pages: list[bytes]
    complaint: str = ""
    """This is the HTTP status or the exit status, unless that status means success."""
    stderr: bytes = b""
    may_be_empty: bool = False
    """A command with no rows prints nothing, but an HTTP answer with no body is cut short."""
    turned_away: str = ""
    """This says why the node would not serve us, if so. That tells nothing of the node's health."""
    http_status: int = 0
    """The HTTP status is set only for an answer that is not `ok`."""
    date: str = ""
    """This is the value of the Date header."""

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
