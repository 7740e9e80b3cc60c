"""The server keeps the routes. Its orders and news are lines of JSON, on stdin and stdout.

While it is watched, it holds each named message and tells of it. The harness alone knows what is
waited for, and can so count the messages of several relays in one order.
"""

import asyncio
import itertools
import json
import sys
import threading
from contextlib import suppress
from typing import Any

from chaos.relay.connection import Connection, End
from chaos.relay.protocols import Reader

_MOST_IGNORED = 4096


class _Route:
    def __init__(self, relay: "Relay", port: int, upstream: tuple[str, int]) -> None:
        self._relay, self._port, self._upstream = relay, port, upstream
        self._memory: dict[int, None] = {}
        self._told: set[tuple[str, str]] = set()

    def accept(self) -> End:
        return Connection(self, self._upstream, Reader(self._memory)).client

    @property
    def may_hold(self) -> bool:
        return self._relay.is_watched

    def holds(self, end: End, name: str) -> bool:
        return self._relay.holds(self._port, end, name)

    def has_read(self, reader: Reader) -> None:
        if (news := (reader.protocol, reader.unread)) not in self._told:
            self._told.add(news)
            _tell(port=self._port, protocol=reader.protocol, unread=reader.unread)


class Relay:
    def __init__(self) -> None:
        self.is_watched = False
        self._ignored: set[tuple[int, str, str]] = set()
        self._held: dict[int, tuple[End, tuple[int, str, str]]] = {}
        self._numbers = itertools.count(1)

    def holds(self, port: int, end: End, name: str) -> bool:
        if not self.is_watched or (key := (port, end.side, name)) in self._ignored:
            return False
        self._held[number := next(self._numbers)] = end, key
        _tell(held=number, port=port, side=end.side, name=name)
        return True

    async def obey(self, order: dict[str, Any]) -> object:
        """Carries out an order, and returns the answer."""
        match order:
            case {"route": [port, host, upstream]}:
                route = _Route(self, port, (host, upstream))
                loop = asyncio.get_running_loop()
                await loop.create_server(route.accept, "127.0.0.1", port, backlog=1024)
            case {"watch": is_watched}:
                self.is_watched, self._ignored = is_watched, set()
            case {"pass": number, "ignore": ignore} if number in self._held:
                end, key = self._held.pop(number)
                if ignore and len(self._ignored) < _MOST_IGNORED:
                    self._ignored.add(key)
                end.let_go()
            case {"drop": number} if number in self._held:
                end, _ = self._held.pop(number)
                was_open = end.connection.is_open
                end.connection.reset()
                return was_open
        return None

    def let_all_go(self) -> None:
        self.is_watched = False
        while self._held:
            self._held.popitem()[1][0].let_go()


def _tell(**news: object) -> None:
    with suppress(OSError):  # The harness has gone, which the end of the orders will show.
        sys.stdout.write(json.dumps(news) + "\n")
        sys.stdout.flush()


async def serve(*, stays: bool) -> None:
    """If the relay `stays` after the harness has gone, a cluster that is kept goes on working."""
    relay, loop, orders = Relay(), asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read_orders() -> None:
        for line in itertools.chain(sys.stdin.buffer, [b""]):
            loop.call_soon_threadsafe(orders.put_nowait, line)

    threading.Thread(target=read_orders, daemon=True).start()
    while line := await orders.get():
        answer = await relay.obey(order := json.loads(line))
        if "ask" in order:
            _tell(asked=order["ask"], answer=answer)
    relay.let_all_go()
    await (asyncio.Event().wait() if stays else asyncio.sleep(0))
