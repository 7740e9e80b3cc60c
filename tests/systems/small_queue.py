"""A job queue over HTTP. `broker PORT FILE` keeps the jobs, and `worker ADDRESS MODE` runs them.

The broker hands a job out again until it is done. To a worker in the mode `lossy` it does not.
"""

import http.client
import json
import os
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Broker(BaseHTTPRequestHandler):
    def do_POST(self):
        file = Path(sys.argv[3])
        jobs = json.loads(file.read_text()) if file.exists() else {}
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        before, answer = dict(jobs), None
        if self.path == "/jobs":
            jobs[body[0]] = body
        elif self.path == "/claim" and jobs:
            answer = next(iter(jobs.values()))
            if body == "lossy":
                del jobs[answer[0]]
        elif self.path.endswith("/done"):
            jobs.pop(self.path.split("/")[2], None)
        if jobs != before:
            with file.with_suffix(".new").open("w") as new:
                json.dump(jobs, new)
                new.flush()
                os.fsync(new.fileno())
            os.replace(new.name, file)
        text = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


def post(path, body):
    while True:
        connection = http.client.HTTPConnection(sys.argv[2], timeout=5)
        try:
            connection.request("POST", path, json.dumps(body).encode())
            return json.loads(connection.getresponse().read())
        except (OSError, http.client.HTTPException, ValueError) as error:
            print(f"{path} failed: {error!r}", flush=True)
            time.sleep(0.1)
        finally:
            connection.close()


if sys.argv[1] == "broker":
    HTTPServer(("", int(sys.argv[2])), Broker).serve_forever()
elif sys.argv[1] == "submit":
    sys.argv.insert(2, os.environ["BROKER"])
    post("/jobs", sys.argv[3:])
while sys.argv[1] == "worker":
    if job := post("/claim", sys.argv[3]):
        subprocess.run([os.environ["LEDGER_JOB"], *job], check=False)
        post(f"/jobs/{job[0]}/done", None)
    else:
        time.sleep(0.1)
