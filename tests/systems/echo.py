"""A node that reports what it experiences. Usage: echo.py HOST:PORT PEER_HOST:PORT

GET /dial?bytes=N asks the peer for N bytes, and says how that went and how long it took.
/connect, /send and /close work one connection that stays open, and /reply answers on it.
"""

import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
peer_host, _, peer_port = sys.argv[2].rpartition(":")
held = {}


def connect():
    held["opened"] = socket.create_connection((peer_host, int(peer_port)), 10)
    held["opened"].sendall(b"GET /hold HTTP/1.0\r\n\r\n")
    held["opened"].recv(1)


def reply():
    if (connection := held.get("accepted")) is None:
        raise ConnectionError("it has just been closed")
    connection.sendall(b"x")


def knock():
    socket.create_connection((peer_host, int(peer_port)), 10).close()


def datagram():
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"x", (peer_host, int(peer_port)))


def catch():
    held["net"] = socket.socket(type=socket.SOCK_DGRAM)
    held["net"].setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
    held["net"].bind(("", 7))
    held["net"].settimeout(0.5)


def volley():
    for _ in range(200):
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.sendto(b"x", (peer_host, 7))


def caught():
    count = 0
    with held.pop("net") as net, suppress(TimeoutError):
        while net.recv(1):
            count += 1
    return count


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


def sync():
    with tempfile.TemporaryFile() as file:
        os.fsync(file.fileno())


def wait_as_c_does():
    """For half a second, with a deadline on the wall clock, which the kernel has to judge."""
    libc, (condition, mutex) = ctypes.CDLL(None), (ctypes.create_string_buffer(64) for _ in "12")
    deadline = (ctypes.c_long * 2)(*in_half_a_second(time.CLOCK_REALTIME))
    libc.pthread_mutex_lock(mutex)
    libc.pthread_cond_timedwait(condition, mutex, deadline)


def in_half_a_second(clock):
    return divmod(time.clock_gettime_ns(int(clock)) + 500_000_000, 10**9)


def wait_for_a_lock():
    libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(64)
    libc.pthread_mutex_lock(mutex)
    libc.pthread_mutex_timedlock(mutex, (ctypes.c_long * 2)(*in_half_a_second(time.CLOCK_REALTIME)))


def wait_for_a_timer(clock):
    libc, absolute = ctypes.CDLL(None), 1
    with open(libc.timerfd_create(int(clock), 0), "rb", buffering=0) as timer:
        setting = (ctypes.c_long * 4)(0, 0, *in_half_a_second(clock))
        libc.timerfd_settime(timer.fileno(), absolute, setting, None)
        timer.read(8)


def spawn():
    child = subprocess.Popen(["sleep", "600"])
    held[child.pid] = child
    return child.pid


def child_state(pid):
    """As its parent is told: the last change, or None if there has been none."""
    flags = os.WEXITED | os.WSTOPPED | os.WCONTINUED | os.WNOHANG | os.WNOWAIT
    change = os.waitid(os.P_PID, int(pid), flags)
    return change and signal.Signals(change.si_status).name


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
        if url.path == "/hold":
            self.hold()
            return
        query = dict(parse_qsl(url.query))
        answers = {
            "/bytes": lambda: "x" * int(query["count"]),
            "/dial": lambda: timed(dial, query["bytes"], query["timeout"]),
            "/connect": lambda: timed(connect),
            "/send": lambda: timed(held["opened"].sendall, b"x"),
            "/reply": lambda: timed(reply),
            "/close": lambda: timed(held["opened"].close),
            "/holding": lambda: "accepted" in held,
            "/heard": lambda: held["heard"],
            "/knock": lambda: timed(knock),
            "/datagram": lambda: timed(datagram),
            "/say": lambda: timed(say, query["text"], query["times"]),
            "/spin": lambda: timed(spin),
            "/catch": catch,
            "/volley": volley,
            "/caught": caught,
            "/sync": lambda: timed(sync),
            "/time": time.time,
            "/monotonic": time.monotonic,
            "/sleep": lambda: timed(time.sleep, 0.5),
            "/wait": lambda: timed(wait_as_c_does),
            "/lock": lambda: timed(wait_for_a_lock),
            "/timer": lambda: timed(wait_for_a_timer, query["clock"]),
            "/spawn": spawn,
            "/child": lambda: child_state(query["pid"]),
            "/write": lambda: timed(Path(query["file"]).write_bytes, b"x" * 1_000_000),
        }
        text = json.dumps(answers[url.path]()).encode()
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

    def hold(self):
        held["accepted"] = self.connection
        with suppress(OSError):
            self.wfile.write(b"x")
            held["heard"] = 0
            while self.rfile.read(1):
                held["heard"] += 1
        held.pop("accepted", None)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    signal.signal(signal.SIGHUP, lambda *_: print("reloaded", flush=True))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
    host, _, port = sys.argv[1].rpartition(":")
    server = ThreadingHTTPServer((host or "127.0.0.1", int(port)), Handler)
    print("listening", flush=True)
    server.serve_forever()
