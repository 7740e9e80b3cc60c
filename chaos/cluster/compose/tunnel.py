"""Ports on our loopback that lead to the gateway's, over one `docker exec`.

A published port is on the engine's loopback, which is not ours under docker-in-docker or in a
container with a mounted socket.
"""

import itertools
import selectors
import socket
import struct
import subprocess
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from chaos.cluster.base import ClusterError
from chaos.cluster.processes import signal_group

HOST = "127.0.0.1"
_HEADER = struct.Struct(">cLL")
"""The kind of frame, the connection's number, and the size of what follows."""
_OPEN, _DATA, _CLOSE = b"O", b"D", b"C"
_CHUNK = 1 << 16


class Tunnel:
    def __init__(self, container: str, ports: Iterable[int]) -> None:
        self._listeners = {port: socket.create_server((HOST, 0), backlog=128) for port in ports}
        self.ports = {port: each.getsockname()[1] for port, each in self._listeners.items()}
        """Ours, for each of the gateway's."""
        self._connections: dict[int, socket.socket] = {}
        self._sending = threading.Lock()
        self._closed = False
        script = Path(__file__).with_suffix(".pl").read_text()
        self._process = subprocess.Popen(
            ["docker", "exec", "--interactive", container, "perl", "-e", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    def start(self, in_background: Callable[[Callable[[], None]], None]) -> None:
        in_background(self._accept)
        in_background(self._deliver)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            signal_group(self._process.pid, 9)

    def _accept(self) -> None:
        numbers = itertools.count()
        with selectors.DefaultSelector() as selector:
            for port, listener in self._listeners.items():
                selector.register(listener, selectors.EVENT_READ, port)
            while not self._closed:
                for key, _ in selector.select(0.2):
                    with suppress(ConnectionError):
                        connection = self._listeners[key.data].accept()[0]
                        arguments = (next(numbers), connection, key.data)
                        threading.Thread(target=self._carry, args=arguments, daemon=True).start()
        for listener in self._listeners.values():
            listener.close()

    def _carry(self, number: int, connection: socket.socket, port: int) -> None:
        self._connections[number] = connection
        # A broken pipe is for `_deliver` to report.
        with connection, suppress(OSError, ValueError):
            try:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._send(_OPEN, number, str(port).encode())
                while data := connection.recv(_CHUNK):
                    self._send(_DATA, number, data)
            finally:
                del self._connections[number]
                self._send(_CLOSE, number, b"")

    def _send(self, kind: bytes, number: int, data: bytes) -> None:
        assert self._process.stdin
        with self._sending:
            self._process.stdin.write(_HEADER.pack(kind, number, len(data)) + data)
            self._process.stdin.flush()

    def _deliver(self) -> None:
        output, errors = self._process.stdout, self._process.stderr
        assert output and errors
        with suppress(BrokenPipeError), self._process:
            while len(header := output.read(_HEADER.size)) == _HEADER.size:
                kind, number, size = _HEADER.unpack(header)
                self._pass_on(number, output.read(size) if kind == _DATA else None)
            said = errors.read().decode(errors="replace").strip()
        for number in list(self._connections):
            self._pass_on(number, None)
        if not self._closed:
            self._closed = True
            raise ClusterError(f"the tunnel to the gateway broke: {said or 'the engine ended it'}")

    def _pass_on(self, number: int, data: bytes | None) -> None:
        if connection := self._connections.get(number):
            with suppress(OSError):  # The caller has given up.
                if data is None:
                    connection.shutdown(socket.SHUT_WR)
                else:
                    connection.sendall(data)
