"""This TCP proxy carries the links between local nodes, and makes their faults."""

import asyncio
import random
import socket
import struct
import threading
from collections import Counter
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeVar

from chaos.cluster.base import HEALTHY, ClusterError, Link, Pair
from chaos.cluster.local.ports import HOST

_T = TypeVar("_T")
_Chunks = asyncio.Queue[tuple[float, bytes]]
_HELD_CHUNKS = 64


class Route(NamedTuple):
    pair: Pair
    listen: int
    upstream: int


class _Connection:
    def __init__(self, pair: Pair, client: asyncio.StreamWriter) -> None:
        self.pair = pair
        self.writers = [client]
        self.task = asyncio.current_task()
        self.ending = self.broken = False
        self.flowing = asyncio.Event()
        self.flowing.set()

    @property
    def stalled(self) -> bool:
        return not self.flowing.is_set()

    def reset(self) -> None:
        self.ending = self.broken = True
        for writer in self.writers:
            with suppress(OSError):
                no_linger = struct.pack("ii", 1, 0)
                writer.get_extra_info("socket").setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, no_linger
                )
            writer.transport.abort()
        if self.task and self.task is not asyncio.current_task():
            self.task.cancel()


class LinkProxy:
    def __init__(self, routes: list[Route]) -> None:
        self.routes = routes
        self._met: Counter[Pair] = Counter()
        self._passed: Counter[Pair] = Counter()
        self._refusing: set[Pair] = set()
        """On these pairs under a reset, an attempt was counted since the last reading."""
        self._links: dict[Pair, Link] = {}
        self._up: set[str] = set()
        self._servers: dict[Route, asyncio.Server] = {}
        self._connections: set[_Connection] = set()
        self._loop = asyncio.new_event_loop()
        self._turn = asyncio.Lock()
        self._thread = threading.Thread(target=self._loop.run_forever, name="proxy", daemon=True)
        self._thread.start()

    def set_links(self, links: dict[Pair, Link]) -> None:
        self._call(self._update(links))

    def set_up(self, node: str, up: bool) -> None:
        (self._up.add if up else self._up.discard)(node)
        self._call(self._update(None))

    def enforced(self, pairs: list[Pair]) -> dict[Pair, Link]:
        """Asks the proxy's own thread, so an answer also shows that it runs."""

        async def read() -> dict[Pair, Link]:
            async with self._turn:
                return {pair: self._link(pair)._replace(cut=self._real_cut(pair)) for pair in pairs}

        return self._call(read())

    def traffic(self, pairs: list[Pair], *, proxied: bool) -> dict[Pair, int]:
        async def read() -> dict[Pair, int]:
            if not self._refusing.isdisjoint(pairs):
                self._refusing.difference_update(pairs)
                await self._update(None)
            return {pair: (self._passed if proxied else self._met)[pair] for pair in pairs}

        return self._call(read())

    def close(self) -> None:
        if self._loop.is_closed():
            return
        with suppress(ClusterError):
            self._call(self._shut())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(5)
        if not self._thread.is_alive():
            self._loop.close()

    def _call(self, work: Coroutine[Any, Any, _T]) -> _T:
        try:
            return asyncio.run_coroutine_threadsafe(work, self._loop).result(10)
        except (OSError, RuntimeError) as error:
            raise ClusterError(f"the proxy failed: {error!r}") from None

    async def _shut(self) -> None:
        for server in self._servers.values():
            server.close()
        for connection in list(self._connections):
            connection.reset()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def _link(self, pair: Pair) -> Link:
        return self._links.get(pair, HEALTHY)

    def _real_cut(self, pair: Pair) -> Literal["drop", "reset"] | None:
        """Returns what the pair's sockets do, where that differs from what was asked."""
        cut = self._link(pair).cut
        routes = [route for route in self.routes if route.pair == pair]
        living = [each for each in self._connections if each.pair == pair and not each.broken]
        if any(self._accepts(route) and route not in self._servers for route in routes):
            return "reset"
        if cut != "drop" and any(connection.stalled for connection in living):
            return "drop"
        return None if cut == "reset" and living else cut

    def _count(self, pair: Pair) -> None:
        self._met[pair] += 1
        if not self._link(pair).cut:
            self._passed[pair] += 1

    async def _update(self, links: dict[Pair, Link] | None) -> None:
        async with self._turn:
            self._links = self._links if links is None else links
            for connection in list(self._connections):
                cut = self._link(connection.pair).cut
                if cut == "reset" and not (connection.ending or connection.stalled):
                    self._count(connection.pair)
                if cut == "reset":
                    connection.reset()
                elif not cut:
                    connection.flowing.set()
            for route in self.routes:
                await self._listen_or_refuse(route)

    def _accepts(self, route: Route) -> bool:
        if self._link(route.pair).cut == "drop":
            return True
        # Accepting for a dead peer would make it look alive.
        if route.pair[1] not in self._up:
            return False
        # A closed port cannot count attempts, and an open one lets `connect` succeed. So under a
        # reset one attempt is accepted, counted and reset, and the rest are refused.
        return not (self._link(route.pair).cut and route.pair in self._refusing)

    async def _listen_or_refuse(self, route: Route) -> None:
        accepts = self._accepts(route)
        if accepts and route not in self._servers:
            self._servers[route] = await asyncio.start_server(
                lambda reader, writer: self._serve(route, reader, writer), HOST, route.listen
            )
        elif not accepts and route in self._servers:
            server = self._servers.pop(route)
            # asyncio leaves a connection hanging if its server closes just after accepting it.
            self._loop.remove_reader(server.sockets[0].fileno())
            await asyncio.sleep(0)
            server.close()

    async def _serve(
        self, route: Route, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        connection = _Connection(route.pair, writer)
        self._connections.add(connection)
        self._count(route.pair)
        try:
            if self._link(route.pair).cut == "reset":
                connection.reset()
                self._refusing.add(route.pair)
                await self._update(None)
                return
            out, back = _Chunks(_HELD_CHUNKS), _Chunks(_HELD_CHUNKS)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._take(connection, reader, out))
                await self._stall_if_cut(connection)
                if connection.ending:
                    # It was given up during the cut, so on a real network it never connected.
                    raise ConnectionAbortedError
                far_reader, far_writer = await asyncio.open_connection(HOST, route.upstream)
                connection.writers.append(far_writer)
                tasks.create_task(self._give(connection, out, far_writer))
                tasks.create_task(self._take(connection, far_reader, back))
                tasks.create_task(self._give(connection, back, writer))
            writer.close()
            far_writer.close()
        except (OSError, ExceptionGroup, asyncio.CancelledError):
            connection.reset()
        finally:
            self._connections.discard(connection)

    async def _stall_if_cut(self, connection: _Connection) -> None:
        while cut := self._link(connection.pair).cut:
            if cut == "reset":
                raise ConnectionResetError
            connection.flowing.clear()
            await connection.flowing.wait()

    async def _take(
        self, connection: _Connection, source: asyncio.StreamReader, chunks: _Chunks
    ) -> None:
        while True:
            try:
                data = await source.read(1 << 16)
            except OSError:
                connection.ending = True
                # A reset cannot cross a cut either.
                await self._stall_if_cut(connection)
                raise
            if data:
                self._count(connection.pair)
            else:
                connection.ending = True
            link = self._link(connection.pair)
            delay = link.delay + random.uniform(-link.jitter, link.jitter)
            await chunks.put((self._loop.time() + delay, data))
            if not data:
                return

    async def _give(
        self, connection: _Connection, chunks: _Chunks, sink: asyncio.StreamWriter
    ) -> None:
        while True:
            due, data = await chunks.get()
            # In slices, so that held data goes out as soon as the fault is undone.
            while (wait := due - self._loop.time()) > 0 and self._link(connection.pair).delay:
                await asyncio.sleep(min(wait, 0.1))
            if not data:
                await self._stall_if_cut(connection)
                with suppress(OSError):
                    sink.write_eof()
                return
            while data:
                rate = self._link(connection.pair).rate * 1000
                size = rate // 20 or len(data)
                if rate:
                    await asyncio.sleep(min(size, len(data)) / rate)
                await self._stall_if_cut(connection)
                sink.write(data[:size])
                await sink.drain()
                data = data[size:]
