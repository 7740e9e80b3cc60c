"""A message of AMQP 0-9-1 is one method frame, since its content cannot act without that."""

import struct

from pamqp import commands, exceptions, frame

from chaos.relay.names import masked, named
from chaos.relay.scanning import KEPT, End, Parser, Scanner, Unreadable

_HEADER = struct.Struct(">BHI")
_METHOD, _KINDS = 1, (1, 2, 3, 8)
_Basic, _Tx = commands.Basic, commands.Tx
_BARE_REQUESTS = (_Basic.Ack, _Basic.Nack, _Basic.Reject, _Tx.Commit)
_OF_INTEREST = {
    each.index
    for each in (
        *_BARE_REQUESTS,
        *(_Basic.Publish, _Basic.Get, _Basic.GetOk, _Basic.Deliver, _Tx.CommitOk),
    )
}


class Dialogue:
    def __init__(self, link: dict[int, None]) -> None:
        self._published: dict[int, str] = {}
        self._fetching: dict[int, str] = {}
        """This holds the name of each channel's last request for a message."""
        self.requests = Scanner(self._read_requests()).feed
        self.replies = Scanner(self._read_replies()).feed

    def _read_requests(self) -> Parser[None]:
        if (yield 8) != b"AMQP\0\0\x09\x01":
            raise Unreadable("another version of AMQP")
        yield End()
        while True:
            channel, method = yield from _frame()
            name = ""
            if isinstance(method, _Basic.Publish):
                name = _name(method, method.exchange, method.routing_key)
                self._published[channel] = name
            elif isinstance(method, _Basic.Get):
                name = self._fetching[channel] = _name(method, method.queue)
            elif isinstance(method, _BARE_REQUESTS):
                name = _name(method)
            yield End(name)

    def _read_replies(self) -> Parser[None]:
        while True:
            channel, method = yield from _frame()
            name = ""
            if isinstance(method, _Basic.Deliver):
                name = _name(method, method.exchange, method.routing_key)
            elif isinstance(method, _Basic.GetOk):
                name = self._fetching.get(channel, "")
            elif isinstance(method, _Basic.Ack | _Basic.Nack):
                name = self._published.get(channel, "")
            elif isinstance(method, _Tx.CommitOk):
                name = _name(_Tx.Commit())
            yield End(name)


def _name(method: frame.FrameTypes, *details: str | None) -> str:
    return named(str(method.name).lower(), *(masked((each or "").encode()) for each in details))


def _frame() -> Parser[tuple[int, frame.FrameTypes | None]]:
    """Reads the channel, and the method if it is one that may be a point."""
    header = yield _HEADER.size
    kind, channel, size = _HEADER.unpack(header)
    if kind not in _KINDS:
        raise Unreadable("something other than AMQP 0-9-1")
    rest = yield size + 1
    if kind != _METHOD or size >= KEPT or int.from_bytes(rest[:4]) not in _OF_INTEREST:
        return channel, None
    try:
        return channel, frame.unmarshal(header + rest)[2]
    except (exceptions.PAMQPException, ValueError, struct.error):
        raise Unreadable("a damaged frame of AMQP") from None
