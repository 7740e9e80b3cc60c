"""A tiny render farm with one bug, for the tutorial. It knows nothing of schedchaos.

farm.py manager HOST:PORT FOLDER
farm.py worker HOST:PORT MANAGER_HOST:PORT
"""

import json
import os
import sys
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

QUEUED, RENDERING, RENDERED = 0, 1, 2
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Manager:
    def __init__(self, folder: str) -> None:
        self.file = Path(folder, "frames.json")
        self.frames: list[Any] = json.loads(self.file.read_text()) if self.file.exists() else []

    def answer(self, method: str, path: str, body: Any) -> Any:
        if (method, path) == ("GET", "/api/frames"):
            return {"data": {"frames": self.frames}}
        if (method, path) == ("POST", "/api/frames"):
            number = len(self.frames) + 1
            self.frames.append({"frame": number, "status": QUEUED, "seconds": body["seconds"]})
            self.save()
            return {"data": {"frame": number}}
        if (method, path) == ("POST", "/api/sync"):
            for number, status in body.items():
                self.frames[int(number) - 1]["status"] = status
            self.save()
            return [frame for frame in self.frames if frame["status"] == QUEUED]
        return None

    def save(self) -> None:
        self.file.with_suffix(".new").write_text(json.dumps(self.frames))
        self.file.with_suffix(".new").replace(self.file)


class Worker:
    def __init__(self, manager: str) -> None:
        self.manager = manager
        self.statuses: dict[int, int] = {}
        self.ends: dict[int, float] = {}
        self.news: dict[int, int] = {}
        threading.Thread(target=self.work, daemon=True).start()

    def answer(self, method: str, path: str, body: Any) -> Any:
        return dict(self.statuses) if (method, path) == ("GET", "/api/frames") else None

    def work(self) -> None:
        while True:
            time.sleep(0.2)
            for number in [number for number, end in self.ends.items() if end < time.time()]:
                del self.ends[number]
                self.statuses[number] = self.news[number] = RENDERED
            for frame in self.sync():
                if (number := frame["frame"]) not in self.statuses:
                    self.ends[number] = time.time() + frame["seconds"]
                    self.statuses[number] = RENDERING
                self.news[number] = self.statuses[number]

    def sync(self) -> Any:
        news, self.news = self.news, {}
        try:
            url = f"http://{self.manager}/api/sync"
            with direct.open(url, json.dumps(news).encode(), timeout=1) as response:
                return json.load(response)
        except (OSError, ValueError) as error:
            print(f"cannot report frames {sorted(news)}: {error}", flush=True)
            # The bug: without this, news that did not arrive is never sent again.
            if os.environ.get("RESEND") == "yes":
                self.news = news
            return []


def serve(address: str, service: Manager | Worker) -> None:
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
            with lock:
                answer = service.answer(self.command, self.path, body)
                text = json.dumps({"error": "no such path"} if answer is None else answer)
            self.send_response(404 if answer is None else 200)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())

        do_POST = do_GET

        def log_message(self, format: str, *args: Any) -> None:
            pass

    host, _, port = address.rpartition(":")
    ThreadingHTTPServer((host or "127.0.0.1", int(port)), Handler).serve_forever()


if __name__ == "__main__":
    role, address, setting = sys.argv[1:]
    serve(address, Manager(setting) if role == "manager" else Worker(setting))
