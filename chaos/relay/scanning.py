"""A scanner follows a stream of messages in bounded memory, however it is cut into chunks."""

from collections import deque
from collections.abc import Generator
from typing import Generic, NamedTuple, Protocol, TypeVar

LINE = -1
KEPT = 1 << 14
"""A parser is shown at most so many bytes of one field. The rest are only counted."""
_MOST_UNANSWERED = 1 << 17
_T = TypeVar("_T")

Found = list[tuple[int, str]]
"""A chunk completes these named messages, each with where its part of the chunk begins."""


class Unreadable(Exception):
    """The rest of the connection cannot be followed. The text says what it is."""


class Dialogue(Protocol):
    """A dialogue is one connection, as one protocol reads it. Both methods raise Unreadable."""

    def requests(self, chunk: bytes) -> Found: ...
    def replies(self, chunk: bytes) -> Found: ...


class End(NamedTuple):
    """A message ends here. One with no name is no point."""

    name: str = ""


Parser = Generator[int | End, bytes, _T]
"""A parser yields a count of bytes or LINE, and is sent them. It yields End after a message."""


class Scanner:
    def __init__(self, parser: Parser[None]) -> None:
        self._send, self._wanted = parser.send, next(parser)
        self._part = b""
        """This is what earlier chunks had of the field that is wanted."""

    def feed(self, chunk: bytes) -> Found:
        found: Found = []
        send, wanted, part = self._send, self._wanted, self._part
        start = at = 0
        while True:
            if isinstance(wanted, End):
                if wanted.name:
                    found.append((start, wanted.name))
                start, wanted = at, send(b"")
                continue
            end = chunk.find(b"\n", at) + 1 or len(chunk) + 1 if wanted == LINE else at + wanted
            field = part + chunk[at : min(end, at + KEPT - len(part))]
            if end > len(chunk):
                self._part = field
                self._wanted = LINE if wanted == LINE else end - len(chunk)
                return found
            at, part, wanted = end, b"", send(field)


class Unanswered(Generic[_T]):
    """These are the requests that wait for their answers, in order."""

    def __init__(self) -> None:
        self._requests: deque[_T] = deque()

    def __bool__(self) -> bool:
        return bool(self._requests)

    def add(self, request: _T) -> None:
        if len(self._requests) >= _MOST_UNANSWERED:
            raise Unreadable("requests that get no answers")
        self._requests.append(request)

    def take(self) -> _T:
        if not self._requests:
            raise Unreadable("an answer to no request")
        return self._requests.popleft()
