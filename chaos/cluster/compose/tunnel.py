"""The tunnel leads from ports on our loopback to the gateway's, over one `docker exec`.

A published port is on the engine's loopback, which is not ours under docker-in-docker or in a
container with a mounted socket.
"""

import itertools
import queue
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
"""A header has the kind of frame, the connection's number, and the size of what follows."""
_OPEN, _DATA, _CLOSE = b"O", b"D", b"C"
_CHUNK = 1 << 16
_Inbox = queue.SimpleQueue[bytes]
"""An inbox has what has come for one connection. Empty bytes end it."""


class Tunnel:
    def __init__(self, container: str, ports: Iterable[int]) -> None:
        self._listeners = {port: socket.create_server((HOST, 0), backlog=128) for port in ports}
        self.ports = {port: each.getsockname()[1] for port, each in self._listeners.items()}
        """This holds our port for each of the gateway's."""
        self._connections: dict[int, _Inbox] = {}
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
        inbox = self._connections[number] = _Inbox()
        # In a thread of its own, or one caller that does not read would hold all others up.
        writer = threading.Thread(target=_write, args=(inbox, connection), daemon=True)
        writer.start()
        # A broken pipe is for `_deliver` to report.
        with connection, suppress(OSError, ValueError):
            try:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._send(_OPEN, number, str(port).encode())
                while data := connection.recv(_CHUNK):
                    self._send(_DATA, number, data)
            finally:
                self._connections.pop(number).put(b"")
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
                writer.join()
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
                _, number, size = _HEADER.unpack(header)
                self._pass_on(number, output.read(size))
            said = errors.read().decode(errors="replace").strip()
        for number in list(self._connections):
            self._pass_on(number, b"")
        if not self._closed:
            self._closed = True
            raise ClusterError(f"the tunnel to the gateway broke: {said or 'the engine ended it'}")

    def _pass_on(self, number: int, data: bytes) -> None:
        if inbox := self._connections.get(number):
            inbox.put(data)


def _write(inbox: _Inbox, connection: socket.socket) -> None:
    with suppress(OSError):  # The caller has given up.
        while data := inbox.get():
            connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
