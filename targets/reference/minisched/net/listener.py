"""A TCP server with a fixed set of threads, so that no client can make their number grow."""

import contextlib
import socket
import time
from collections.abc import Callable

from minisched.process import spawn

Address = tuple[str, int]

THREADS = 4
PATIENCE = 2.0


def listen(address: Address, handle: Callable[[socket.socket], None]) -> None:
    server = socket.create_server(address, backlog=128)

    def serve() -> None:
        while True:
            try:
                connection, _ = server.accept()
            except OSError:
                time.sleep(0.05)
                continue
            with connection, contextlib.suppress(OSError):
                connection.settimeout(PATIENCE)
                handle(connection)

    for _ in range(THREADS):
        spawn(serve)
