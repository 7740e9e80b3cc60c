"""A one-process scheduler that misbehaves on request: POST /mode/NAME. Usage: toy.py HOST:PORT"""

import itertools
import json
import os
import signal
import ssl
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

jobs = []
mode = os.environ.get("MODE") or "well"
TOKEN = os.environ.get("TOKEN")
PAGE = 2
now = time.time if os.environ.get("WALL_CLOCK") else time.monotonic


def listing():
    done = "ZOMBIE" if mode == "unmapped" else "RUN" if mode == "stuck" else "DONE"
    field = "status" if mode == "renamed" else "state"
    return [
        {"id": number, "name": name, field: done if end < now() else "RUN"}
        for number, (name, end) in enumerate(jobs, 1)
    ]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if TOKEN and self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.reply(401, {"error": "who are you?"})
        elif mode == "error":
            self.reply(500, {"jobs": [], "you sent": self.headers["Authorization"]})
        elif mode == "hang":
            threading.Event().wait()
        elif mode in ("drip", "endless", "huge", "cut"):
            self.reply_badly()
        elif url.path == "/pages":
            first = int(parse_qs(url.query).get("from", [0])[0])
            more = first + PAGE if first + PAGE < len(jobs) or mode == "circle" else None
            self.reply(200, {"jobs": listing()[first : first + PAGE], "next": more})
        else:
            self.reply(200, {"items" if mode == "moved" else "jobs": listing()})

    def do_POST(self):
        global mode
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        print("POST", self.path, body.get("name"), self.headers["Authorization"], flush=True)
        if self.path.startswith("/mode/"):
            mode = self.path.removeprefix("/mode/")
            self.reply(200, {})
        elif self.path != "/jobs" or mode == "refuse":
            self.reply(404, {"error": "not here"})
        else:
            jobs.append((body["name"], now() + body["seconds"]))
            self.reply(200, {"id": len(jobs)})

    def reply(self, status, data):
        text = json.dumps(data).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def reply_badly(self):
        self.send_response(200)
        if mode in ("huge", "cut"):
            self.send_header("Content-Length", str(4 << 30 if mode == "huge" else 1000))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(b'{"jobs": []}')
            while mode in ("drip", "endless"):
                self.wfile.write(b" " if mode == "drip" else b" " * (1 << 20))
                time.sleep(0.05 * (mode == "drip"))

    def log_message(self, *_):
        pass


def compact(says):
    """Now and then. With FRAGILE set, jobs never end once it has been frozen meanwhile."""
    global mode
    for number in itertools.count():
        time.sleep(2.5)
        began = time.monotonic()
        print(f"{says} of segment {number}", flush=True)
        time.sleep(0.3)
        if time.monotonic() - began > 1.2 and os.environ.get("FRAGILE"):
            mode = "stuck"
        print(f"segment {number} is compact", flush=True)


if __name__ == "__main__":
    if says := os.environ.get("COMPACT"):
        threading.Thread(target=compact, args=(says,), daemon=True).start()
    if mode == "dead":
        sys.exit("toy: the licence server is gone")
    signal.signal(signal.SIGHUP, lambda *_: print("reloaded", flush=True))
    host, _, port = sys.argv[1].rpartition(":")
    server = ThreadingHTTPServer((host or "127.0.0.1", int(port)), Handler)
    if os.environ.get("CERT"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(os.environ["CERT"])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
