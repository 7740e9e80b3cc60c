"""Calls between nodes: one connection, one JSON line each way."""

import json
import socket
import time
from collections.abc import Callable
from typing import Any

from minisched.errors import Unavailable
from minisched.net.listener import PATIENCE, Address, listen
from minisched.process import log

TIMEOUT = 1.0
MAX_LINE = 4 << 20


def call(address: Address, message: object) -> Any:
    """Raises OSError if the peer does not answer, and Unavailable if it declines."""
    with socket.create_connection(address, TIMEOUT) as connection:
        _send(connection, message)
        answer = _receive(connection, TIMEOUT)
    if "error" in answer:
        raise Unavailable(answer["error"])
    return answer["result"]


def serve(address: Address, handler: Callable[[Any], object]) -> None:
    def handle(connection: socket.socket) -> None:
        message = _receive(connection, PATIENCE)
        try:
            answer = {"result": handler(message)}
        except Unavailable as error:
            answer = {"error": str(error)}
        except (KeyError, TypeError):
            log.exception("cannot handle a message")
            answer = {"error": "bad message"}
        _send(connection, answer)

    listen(address, handle)


def _send(connection: socket.socket, message: object) -> None:
    connection.sendall(json.dumps(message, separators=(",", ":")).encode() + b"\n")


def _receive(connection: socket.socket, timeout: float) -> Any:
    # One deadline for the whole line, or a slow link could hold this thread for minutes.
    deadline = time.monotonic() + timeout
    line = bytearray()
    while not line.endswith(b"\n"):
        if time.monotonic() > deadline:
            raise TimeoutError("timed out")
        chunk = connection.recv(65536)
        if not chunk or len(line) > MAX_LINE:
            raise ConnectionError("the message was cut off")
        line += chunk
    try:
        return json.loads(line)
    except ValueError as error:
        raise ConnectionError("the message is not JSON") from error
