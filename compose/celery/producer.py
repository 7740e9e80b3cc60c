"""Stands for a web application: it sends tasks, and looks up their states."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from celery import Signature, chord
from celery_app import app, fail_once, work


def canvas(kind: str, name: str, runtime: str, status: str) -> Signature:
    """A task's id is its name in the ledger."""

    def task(id: str) -> Signature:
        return work.si(id, runtime, status).set(task_id=id)

    match kind:
        case "chain":
            return task(f"{name}.first") | task(f"{name}.second")
        case "chord":
            return chord([task(f"{name}.left"), task(f"{name}.right")], task(f"{name}.callback"))
        case "retry":
            return fail_once.si(f"{name}.task", runtime).set(task_id=f"{name}.task")
    return task(name)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        canvas(**json.loads(self.rfile.read(int(self.headers["Content-Length"])))).apply_async()
        self._reply({})

    def do_GET(self) -> None:
        self._reply({"state": app.backend.get_task_meta(self.path[1:], cache=False)["status"]})

    def _reply(self, data: dict[str, str]) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def finish(self) -> None:
        # Celery keeps connections for each thread, which would pile up.
        app.backend.client.connection_pool.disconnect()
        super().finish()


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request: Any, client_address: Any) -> None:
        print(f"a request failed: {sys.exception()!r}")


Server(("", 8000), Handler).serve_forever()
