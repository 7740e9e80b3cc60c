"""The HTTP API: as much of HTTP/1.1 as one request on each connection needs."""

import io
import json
import re
import socket
import time
from collections.abc import Callable, Collection, Mapping
from http import HTTPStatus

from minisched.errors import Refused, Unavailable
from minisched.net.listener import Address, listen
from minisched.process import log

# Keys are patterns over "METHOD /path". A handler gets the groups, then the body if `takes_body`.
Routes = Mapping[str, Callable[..., object]]

MAX_LINE = 8192
MAX_HEADERS = 100
MAX_BODY = 16384


def serve(address: Address, routes: Routes, takes_body: Collection[str] = ()) -> None:
    def answer(stream: io.BufferedIOBase) -> object:
        request, headers, body = _read(stream)
        for pattern, handler in routes.items():
            if match := re.fullmatch(pattern, request):
                extra = [_decode(headers, body)] if pattern in takes_body else []
                return handler(*match.groups(), *extra)
        raise Refused(404, f"no route for {request}")

    def handle(connection: socket.socket) -> None:
        with connection.makefile("rb") as stream:
            try:
                status, content = 200, answer(stream)
            except Refused as error:
                status, content = error.status, {"error": str(error)}
            except Unavailable as error:
                status, content = 503, {"error": str(error)}
            except OSError:
                raise
            except Exception:
                log.exception("cannot handle a request")
                status, content = 500, {"error": "internal error"}
        connection.sendall(_encode(status, content))

    listen(address, handle)


def _read(stream: io.BufferedIOBase) -> tuple[str, dict[str, str], bytes]:
    words = stream.readline(MAX_LINE).decode("latin-1").split()
    if len(words) != 3:
        raise Refused(400, "not an HTTP request")
    headers = {}
    for _ in range(MAX_HEADERS):
        name, colon, value = stream.readline(MAX_LINE).decode("latin-1").partition(":")
        if not colon:
            break
        headers[name.lower()] = value.strip()
    length = headers.get("content-length", "0")
    if not re.fullmatch(r"[0-9]{1,9}", length) or int(length) > MAX_BODY:
        raise Refused(413, f"the body must state a length of at most {MAX_BODY} bytes")
    return f"{words[0]} {words[1].partition('?')[0]}", headers, stream.read(int(length))


def _decode(headers: Mapping[str, str], body: bytes) -> object:
    # A web page cannot send this type across origins, and a job is an arbitrary command.
    if not headers.get("content-type", "").startswith("application/json"):
        raise Refused(415, "the body must be application/json")
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Refused(400, "the body is not JSON") from error


def _encode(status: int, content: object) -> bytes:
    if isinstance(content, str):
        kind, body = "text/plain; charset=utf-8", content.encode()
    else:
        kind, body = "application/json", json.dumps(content).encode()
    head = (
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n"
        f"Date: {time.strftime('%a, %d %b %Y %H:%M:%S GMT', time.gmtime())}\r\n"
        f"Content-Type: {kind}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    return head.encode() + body
