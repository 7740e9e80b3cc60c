"""Two nodes that give every fault something to hit, and that no fault makes exit.

`server ADDRESS FOLDER` runs jobs and keeps syncing a file. `client ADDRESS` keeps calling it.
"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

_PACE = 0.05
# A shorter answer would count as a poll that found nothing, which is never held.
_ANSWER = b'{"status": "up"}'


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Length", str(len(_ANSWER)))
        self.end_headers()
        self.wfile.write(_ANSWER)

    def do_POST(self) -> None:
        job = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        threading.Thread(target=subprocess.run, args=[list(map(str, job))]).start()
        self.do_GET()

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def _keep_syncing(folder: str) -> None:
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, "journal"), "wb") as journal:
        while True:
            with suppress(OSError):
                os.fsync(journal.fileno())
            time.sleep(_PACE)


def _serve(address: str, folder: str) -> None:
    host, _, port = address.partition(":")
    threading.Thread(target=_keep_syncing, args=[folder], daemon=True).start()
    ThreadingTCPServer.allow_reuse_address = True
    ThreadingTCPServer((host, int(port)), _Handler).serve_forever()


def _ping(address: str) -> None:
    with suppress(OSError, HTTPException), closing(HTTPConnection(address, timeout=5)) as server:
        server.request("GET", "/ping")
        server.getresponse().read()


def _keep_calling(address: str) -> None:
    subprocess.Popen(["sleep", "3600"])  # For the faults that hit one process.
    while True:
        # A call that a fault has stalled must not leave the next fault without traffic.
        threading.Thread(target=_ping, args=[address], daemon=True).start()
        time.sleep(_PACE)


if __name__ == "__main__":
    if sys.argv[1] == "server":
        _serve(*sys.argv[2:])
    else:
        _keep_calling(sys.argv[2])
