"""A node that reports what it experiences. Usage: echo.py HOST:PORT PEER_HOST:PORT

GET /dial?bytes=N asks the peer for N bytes, and says how that went and how long it took.
"""

import json
import signal
import sys
import time
import urllib.request
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def dial(size, timeout):
    with direct.open(f"http://{sys.argv[2]}/bytes?count={size}", timeout=float(timeout)) as answer:
        answer.read()


def say(text, times):
    sys.stdout.write(text * int(times))
    sys.stdout.flush()


def spin():
    until = time.process_time() + 0.2
    while time.process_time() < until:
        pass


def timed(work, *arguments):
    began, error = time.monotonic(), ""
    try:
        work(*arguments)
    except OSError as failure:
        error = repr(failure)
    return {"seconds": time.monotonic() - began, "error": error}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        answers = {
            "/bytes": lambda: "x" * int(query["count"]),
            "/dial": lambda: timed(dial, query["bytes"], query["timeout"]),
            "/say": lambda: timed(say, query["text"], query["times"]),
            "/spin": lambda: timed(spin),
            "/write": lambda: timed(Path(query["file"]).write_bytes, b"x" * 1_000_000),
        }
        text = json.dumps(answers[url.path]()).encode()
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    signal.signal(signal.SIGHUP, lambda *_: print("reloaded", flush=True))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
    host, _, port = sys.argv[1].rpartition(":")
    server = ThreadingHTTPServer((host or "127.0.0.1", int(port)), Handler)
    print("listening", flush=True)
    server.serve_forever()
