"""A message of HTTP/1 is held at its head, on which a server may already act."""

import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

import h11

from chaos.relay.names import EMPTY, masked, named
from chaos.relay.scanning import Found, Unanswered, Unreadable

_LONGEST_EMPTY = len("null\n")
_LONGER = " (longer)"
_MOST_REMEMBERED = 1024


@dataclass
class _Request:
    method: bytes
    name: str
    checksum: int
    """The checksum covers the request's target and body."""


class _Messages:
    """This follows one direction. Each message gets its own parser, as h11 follows one exchange."""

    def __init__(self, new_parser: Callable[[], h11.Connection]) -> None:
        self._new_parser = new_parser
        self._parser: h11.Connection | None = None

    def events(self, chunk: bytes) -> Iterator[tuple[int, object]]:
        """Yields each event with the place at which its message's part of the chunk begins."""
        start, rest = 0, chunk
        while rest:
            parser = self._parser = self._parser or self._new_parser()
            parser.receive_data(rest)
            try:
                while not isinstance(event := parser.next_event(), h11.EndOfMessage):
                    if event is h11.NEED_DATA:
                        return
                    yield start, event
            except h11.ProtocolError:
                raise Unreadable("something other than HTTP/1") from None
            rest, self._parser = parser.trailing_data[0], None
            start = len(chunk) - len(rest)


class Dialogue:
    def __init__(self, link: dict[int, float]) -> None:
        """`link` has the length of each request's shortest answer so far, by checksum."""
        self._shortest = link
        self._unanswered: Unanswered[_Request] = Unanswered()
        self._asked = self._answered = _Request(b"", "", 0)
        self._requests = _Messages(lambda: h11.Connection(h11.SERVER))
        self._replies = _Messages(self._reply_parser)

    def requests(self, chunk: bytes) -> Found:
        found: Found = []
        for start, event in self._requests.events(chunk):
            if isinstance(event, h11.Data):
                self._asked.checksum = zlib.crc32(event.data, self._asked.checksum)
            elif isinstance(event, h11.Request):
                if event.method == b"CONNECT":
                    raise Unreadable("a tunnel over HTTP")
                name = named(masked(event.method), _path(event.target))
                self._asked = _Request(event.method, name, zlib.crc32(event.target))
                self._unanswered.add(self._asked)
                found.append((start, name))
        return found

    def replies(self, chunk: bytes) -> Found:
        return [
            (start, name)
            for start, event in self._replies.events(chunk)
            if isinstance(event, h11.Response) and (name := self._reply_name(event))
        ]

    def _reply_parser(self) -> h11.Connection:
        self._answered, parser = self._unanswered.take(), h11.Connection(h11.CLIENT)
        parser.send(_HEAD if self._answered.method == b"HEAD" else _GET)
        return parser

    def _reply_name(self, response: h11.Response) -> str:
        """An empty answer is a poll's if it is to a GET, or to a request that had one before.

        A poll may also answer with more than that when it has nothing, as in `{"job": null}`.
        """
        request, known = self._answered, self._shortest
        has_no_body = response.status_code in (204, 304)
        length = 0 if has_no_body else float(dict(response.headers).get(b"content-length", b"inf"))
        shortest = known.pop(request.checksum, math.inf)
        known[request.checksum] = min(shortest, length)
        if len(known) > _MOST_REMEMBERED:
            del known[next(iter(known))]
        if length > _LONGEST_EMPTY:
            return request.name + _LONGER * (_LONGEST_EMPTY < shortest < length)
        return (
            "" if request.method == b"GET" or shortest <= _LONGEST_EMPTY else request.name + EMPTY
        )


_GET, _HEAD = (h11.Request(method=x, target="/", headers=[("Host", "-")]) for x in ("GET", "HEAD"))
"""How an answer is framed depends on nothing else in its request."""


def _path(target: bytes) -> str:
    try:
        return masked(urlsplit(target).path)
    except ValueError:
        raise Unreadable("something other than HTTP/1") from None
