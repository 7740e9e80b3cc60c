"""This module recognises a connection's protocol from its first bytes, and follows it."""

import importlib
import re
from typing import Literal

from chaos.relay.scanning import Dialogue, Found, Unreadable

Side = Literal["request", "reply"]
_OPENINGS = {
    "redis": re.compile(rb"\*\d+\r\n\$"),
    "postgres": re.compile(rb"\0\0..(?:\0\x03\0.|\x04\xd2\x16[/0])", re.DOTALL),
    "amqp": re.compile(rb"AMQP"),
    "http": re.compile(rb"(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) "),
}
"""Each key names a protocol's module, which is imported only when that is met."""
_ENOUGH = 8
_UNKNOWN = "a protocol that we do not know"


class Reader:
    """A reader names the messages of one connection, as far as it can read them."""

    def __init__(self, link: dict[int, None]) -> None:
        """`link` is what a protocol remembers from one connection of a link to the next."""
        self._link, self._opening = link, b""
        self._dialogue: Dialogue | None = None
        self.protocol = self.unread = ""
        """`unread` says what the reader met that it could not read."""

    def read(self, side: Side, chunk: bytes) -> Found:
        if self.unread:
            return []
        try:
            if self._dialogue is None:
                return self._recognise(side, chunk)
            return (self._dialogue.requests if side == "request" else self._dialogue.replies)(chunk)
        except Unreadable as error:
            self.unread = str(error)
        except Exception as error:  # A bug of ours must not break the system's connection.
            self.unread = f"something on which our parser failed with {type(error).__name__}"
        self._dialogue = None
        return []

    def _recognise(self, side: Side, chunk: bytes) -> Found:
        if side == "reply":
            raise Unreadable(_UNKNOWN)
        opening = self._opening + chunk[:_ENOUGH]
        self.protocol = next((name for name, x in _OPENINGS.items() if x.match(opening)), "")
        if self.protocol:
            dialogue = importlib.import_module(f"chaos.relay.{self.protocol}").Dialogue(self._link)
            self._dialogue = dialogue
            dialogue.requests(self._opening)
            return self.read(side, chunk)
        if len(opening) >= _ENOUGH:
            raise Unreadable("TLS" if opening.startswith(b"\x16\x03") else _UNKNOWN)
        self._opening = opening
        return []
