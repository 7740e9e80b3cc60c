"""A state API with a long queue, 1% of which changes each second: queue_server.py PORT JOBS"""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer


class Queue:
    def __init__(self, size: int) -> None:
        self._rows = [self._row(number, 0) for number in range(size)]
        self._turn = 0

    @staticmethod
    def _row(number: int, lap: int) -> str:
        row = {
            "id": number,
            "name": f"job-{number}",
            "state": "RUN" if lap % 2 else "PEND",
            "node": f"n{number % 500}",
            "user": f"user{number % 40}",
            "queue": "batch",
            "cpus": 1 + number % 8,
            "submitted": 1_700_000_000 + number,
        }
        return json.dumps(row, separators=(",", ":"))

    def advance(self) -> None:
        lap, first = divmod(self._turn, 100)
        for number in range(first, len(self._rows), 100):
            self._rows[number] = self._row(number, lap + 1)
        self._turn += 1

    def body(self, more: list[str]) -> bytes:
        return f'{{"jobs":[{",".join(self._rows + more)}]}}'.encode()

    def body_with_clocks(self) -> bytes:
        """Each row also says how old its job is, so none is as it was a second ago."""
        return self.body([]).replace(b'"queue"', b'"age":%d,"queue"' % self._turn)


def serve(port: int, queue: Queue, host: str = "127.0.0.1") -> None:
    submitted: list[str] = []
    advanced_at = time.monotonic()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            nonlocal advanced_at
            while time.monotonic() - advanced_at >= 1:
                advanced_at += 1
                queue.advance()
            self.reply(queue.body(submitted))

        def do_POST(self) -> None:
            submitted.append(json.dumps({"id": f"s{len(submitted)}", "state": "DONE"}))
            self.reply(submitted[-1].encode())

        def reply(self, body: bytes) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    HTTPServer((host, port), Handler).serve_forever()


if __name__ == "__main__":
    serve(int(sys.argv[1]), Queue(int(sys.argv[2])))
