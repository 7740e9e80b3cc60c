"""A relayed connection passes each chunk on as it came, unless a message in it is held."""

import asyncio
import socket
import struct
from collections import deque
from contextlib import suppress
from typing import Protocol, cast

from chaos.relay.protocols import Reader, Side

_BUFFER = memoryview(bytearray(1 << 18))
"""All connections share this buffer, since each chunk is copied out at once."""


class Owner(Protocol):
    @property
    def may_hold(self) -> bool: ...

    def holds(self, end: "End", name: str) -> bool:
        """Tells whether the message is held. The holder then calls `let_go` or `reset`."""

    def has_read(self, reader: Reader) -> None:
        """The reader has recognised its protocol, or has given up."""


class End(asyncio.BufferedProtocol):
    """An end is one of a connection's two sockets, and what has come from it."""

    def __init__(self, connection: "Connection", side: Side) -> None:
        self.connection, self.side = connection, side
        self.transport: asyncio.Transport | None = None
        self.other = self
        self.has_closed = False
        """If true, the peer has sent all that it will."""
        self._parts: deque[tuple[str, bytes]] = deque()
        """These parts have yet to go on, each with the name of the message that begins it."""
        self._is_held = self._is_full = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.connection.note_open(self)

    def get_buffer(self, sizehint: int) -> memoryview:
        return _BUFFER

    def buffer_updated(self, nbytes: int) -> None:
        chunk = bytes(_BUFFER[:nbytes])
        if not (self._parts or self.connection.owner.may_hold):
            # The peer need not wait while we follow the conversation.
            self._write(chunk)
            self.connection.read(self.side, chunk)
            return
        found = self.connection.read(self.side, chunk)
        starts = [0, *(start for start, _ in found), nbytes]
        names = ["", *(name for _, name in found)]
        self._parts += (
            (name, chunk[start:end])
            for name, start, end in zip(names, starts, starts[1:], strict=False)
        )
        self._pass_on()

    def let_go(self) -> None:
        if self._is_held:
            self._is_held, self._parts[0] = False, ("", self._parts[0][1])
            self._pass_on()

    def _pass_on(self) -> None:
        parts, free = self._parts, list[bytes]()
        while parts and not self._is_held:
            name, part = parts[0]
            self._is_held = bool(name) and self.connection.owner.holds(self, name)
            if not self._is_held:
                free.append(part)
                parts.popleft()
        self._write(b"".join(free))
        self.adjust()

    def _write(self, data: bytes) -> None:
        if (sink := self.other.transport) and not sink.is_closing():
            sink.write(data)

    def adjust(self) -> None:
        """Reads only while the data can go on, which bounds the memory of a connection."""
        if self.transport and not self.has_closed:
            if self._is_held or self.other._is_full or not self.other.transport:
                self.transport.pause_reading()
            else:
                self.transport.resume_reading()

    def pause_writing(self) -> None:
        self._is_full = True
        self.other.adjust()

    def resume_writing(self) -> None:
        self._is_full = False
        self.other.adjust()

    def eof_received(self) -> bool:
        self.has_closed = True
        self.connection.note_closed(self)
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        if exc:
            self.connection.reset()


class Connection:
    def __init__(self, owner: Owner, upstream: tuple[str, int], reader: Reader) -> None:
        self.owner, self._upstream, self._reader = owner, upstream, reader
        self.client, self.server = End(self, "request"), End(self, "reply")
        self.client.other, self.server.other = self.server, self.client
        self.is_open = True
        self._dialling: asyncio.Task[None] | None = None

    def read(self, side: Side, chunk: bytes) -> list[tuple[int, str]]:
        reader = self._reader
        before = reader.protocol, reader.unread
        found = reader.read(side, chunk)
        if before != (reader.protocol, reader.unread):
            self.owner.has_read(reader)
        return found

    def note_open(self, end: End) -> None:
        if end is self.client:
            self._dialling = asyncio.create_task(self._dial())
        elif self.is_open:
            self.client.adjust()
        else:
            self.reset()

    async def _dial(self) -> None:
        # Debian 12's Python goes on reading from a socket that is paused as it is made.
        self.client.adjust()
        try:
            await asyncio.get_running_loop().create_connection(lambda: self.server, *self._upstream)
        except OSError:
            self.reset()

    def note_closed(self, end: End) -> None:
        assert end.transport
        assert end.other.transport
        try:
            end.other.transport.write_eof()
        except OSError:
            self.reset()
        if end.other.has_closed:
            self.is_open = False
            end.transport.close()
            end.other.transport.close()

    def reset(self) -> None:
        """Both peers see a reset, and whatever was held is dropped."""
        self.is_open = False
        for transport in filter(None, (self.client.transport, self.server.transport)):
            with suppress(OSError):
                transport.get_extra_info("socket").setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                )
            transport.abort()
