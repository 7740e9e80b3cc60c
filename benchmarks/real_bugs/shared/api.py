"""A small JSON API on loopback, since a queue that is a library has none to observe."""

import asyncio
import json
import threading
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

Routes = Mapping[str, Callable[..., object]]


class Refused(Exception):
    """The operation certainly did not happen."""


def serve(port: int, routes: Routes) -> None:
    """Each path calls its function, with the keys of the request's body as arguments."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                status, answer = 200, routes[self.path](**json.loads(body or "{}"))
            except Refused as error:
                status, answer = 409, str(error)
            except Exception as error:
                status, answer = 503, repr(error)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        do_POST = do_GET

        def log_message(self, format: str, *args: object) -> None:
            """Polls would fill the node's log."""

    ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()


def serve_in_background(port: int, routes: Routes) -> None:
    threading.Thread(target=serve, args=(port, routes), daemon=True).start()


def threads() -> list[dict[str, str]]:
    """Rows for `observe.tasks`. The threads that answer requests are not the system's."""
    own = (each for each in threading.enumerate() if "process_request" not in each.name)
    return [{"entry": type(thread).__name__} for thread in own]


def tasks(loop: asyncio.AbstractEventLoop) -> list[dict[str, str]]:
    """Rows for `observe.tasks`, of a program that runs on asyncio."""
    coroutines = (task.get_coro() for task in asyncio.all_tasks(loop))
    return [{"entry": getattr(each, "__qualname__", type(each).__name__)} for each in coroutines]
