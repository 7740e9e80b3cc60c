"""A node whose answers a test decides, and a caller that asks it."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from chaos.clock import REAL
from chaos.observe.caller import Caller
from chaos.observe.secrets import Secrets


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        status, body = self.server.reply(url.path, dict(parse_qsl(url.query)), self.headers)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(scenario, reply):
    """`reply(path, query, headers)` gives a status and a body, for every node."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.reply = reply
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        cluster = SimpleNamespace(
            clock=REAL,
            target=scenario.target,
            scenario=scenario,
            address=lambda *_: server.server_address,
        )
        try:
            yield Caller(cluster, Secrets(scenario, {}))
        finally:
            server.shutdown()
