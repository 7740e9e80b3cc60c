"""An HTTP request here has one deadline and a size limit, and no proxy or kept connection."""

import http.client
import io
import socket
import ssl
import time
from typing import Any, NamedTuple

from chaos.cluster.base import MAX_ANSWER, NoAnswer


class Request(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]
    body: bytes | None = None
    tls: ssl.SSLContext | None = None
    server_name: str | None = None


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class _Deadline(io.RawIOBase):
    """A socket's own timeout restarts with every byte, so a server that drips never trips it."""

    def __init__(self, connection: socket.socket, deadline: float) -> None:
        self._connection, self._deadline = connection, deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._connection.settimeout(left)
        return self._connection.recv_into(buffer)

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)


def send(address: tuple[str, int], request: Request, timeout: float) -> Response:
    deadline = time.monotonic() + timeout
    client = http.client.HTTPConnection(*address)
    try:
        client.sock = socket.create_connection(address, max(timeout, 0.001))
        if request.tls:
            client.sock = request.tls.wrap_socket(client.sock, server_hostname=request.server_name)
        headers = {"Connection": "close", "User-Agent": "schedchaos"} | request.headers
        client.request(request.method, request.path, request.body, headers)
        source: Any = _Deadline(client.sock, deadline)
        with http.client.HTTPResponse(source, method=request.method) as response:
            response.begin()
            return Response(response.status, response.headers, _body(response))
    except TimeoutError:
        raise NoAnswer(f"no answer within {timeout:.3g}s") from None
    except (OSError, http.client.HTTPException) as error:
        raise NoAnswer(getattr(error, "strerror", None) or str(error) or repr(error)) from None
    finally:
        client.close()


def _body(response: http.client.HTTPResponse) -> bytes:
    too_long = NoAnswer(f"the answer is over the limit of {MAX_ANSWER >> 20} MiB")
    if response.length is not None:
        if response.length > MAX_ANSWER:
            raise too_long
        return response.read()
    chunks, size = [], 0
    while chunk := response.read(1 << 20):
        chunks.append(chunk)
        if (size := size + len(chunk)) > MAX_ANSWER:
            raise too_long
    return b"".join(chunks)
