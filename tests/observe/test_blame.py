"""Whose trouble a failed call is: the node's (`failed`) or ours (`unreadable`)."""

import errno
import json
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.error import HTTPError, URLError

import pytest
import requests

from chaos import Refused
from chaos.clock import REAL
from chaos.observe import adapter_calls, backoff, caller
from chaos.observe.answer import Unreadable
from chaos.observe.observer import Observer
from chaos.spec.bind import build
from chaos.spec.calls import Observation, Operation
from tests.command import eventually

HTTP = {"http": {"port": "api"}}
ADAPTER = {"adapter": "shop.py"}
BOTH_WAYS = pytest.mark.parametrize("way", [HTTP, ADAPTER], ids=["http", "adapter"])
HANG = None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        shop = self.server.shop
        shop.asked += 1
        reply = shop.replies.pop(0) if len(shop.replies) > 1 else shop.replies[0]
        if reply is HANG:
            shop.over.wait()
            return
        status, headers, body = reply
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def says(status, body=(), retry_after=None):
    return status, {"Retry-After": retry_after} if retry_after else {}, body


class Shop:
    """A node that gives its replies in turn, the last for good, and a caller that asks it."""

    def __init__(self, address):
        self.address, self.replies, self.asked = address, [says(200)], 0
        self.over = threading.Event()
        self.adapter = lambda node, job=None: node.http("api", "/")
        cluster = SimpleNamespace(
            clock=REAL,
            target=SimpleNamespace(operations={}),
            address=lambda node, port: address,
            scenario=SimpleNamespace(params={}, folder=None),
        )
        self.caller = caller.Caller(cluster, SimpleNamespace(hide=str))

    def poll(self, way, **keys):
        return Observer(self.caller, "node", "jobs").poll([build(Observation, way | keys)])

    def submit(self, way):
        return self.caller.ask("submit", build(Operation, way), "node", {})


@pytest.fixture
def shop(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.shop = shop = Shop(server.server_address)
        monkeypatch.setattr(caller, "find_function", lambda *_: shop.adapter)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield shop
        shop.over.set()
        server.shutdown()


def raising(error):
    def function(*_):
        raise error

    return function


@BOTH_WAYS
@pytest.mark.parametrize("status", [401, 403, 407])
def test_rejected_credentials_are_ours(shop, way, status):
    shop.replies = [says(status, "who are you?")]
    assert shop.poll(way).outcome == "unreadable"
    with pytest.raises(Unreadable, match=f"credentials.*HTTP {status}.*who are you"):
        shop.submit(way)


@BOTH_WAYS
def test_other_statuses_are_the_nodes(shop, way):
    shop.replies = [says(404), says(404), says(503)]
    assert shop.submit(way).status == "refused"
    assert [shop.poll(way).outcome, shop.poll(way).outcome] == ["failed", "failed"]


@BOTH_WAYS
@pytest.mark.parametrize("status", [403, 429])
def test_a_standby_is_one_whatever_its_status(shop, way, status):
    shop.replies = [says(status, "I follow")]
    assert (shop.poll(way, standby="I follow").outcome, shop.asked) == ("standby", 1)


def test_an_adapter_may_catch_a_401_and_log_in(shop):
    def jobs(node):
        try:
            return node.http("api", "/")
        except Refused:
            return node.http("api", "/")

    shop.adapter, shop.replies = jobs, [says(401), says(200), says(401), says(500)]
    assert [shop.poll(ADAPTER).outcome, shop.poll(ADAPTER).outcome] == ["ok", "failed"]


@BOTH_WAYS
def test_a_rate_limit_is_waited_out_beside_the_timeout(shop, way):
    shop.replies = [says(429, retry_after="0.6"), says(429), says(200), says(429), says(200)]
    began = time.monotonic()
    assert shop.poll(way, timeout="500ms").outcome == "ok"
    assert time.monotonic() - began >= 0.6
    assert (shop.submit(way).status, shop.asked) == ("ok", 5)


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [
        (lambda: "7", 7, 7.1),
        (lambda: formatdate(time.time() + 30, usegmt=True), 25, 30.1),
        (lambda: formatdate(0, usegmt=True), 0.05, 0.1),
        *((lambda text=text: text, 0.05, 0.1) for text in ("", "0", "-3", "nan", "soon", "1 day")),
    ],
)
def test_retry_after_is_obeyed(header, least, most):
    pauses = []
    assert backoff.Backoff(SimpleNamespace(wait=pauses.append), REAL).wait(header(), 0)
    assert least <= pauses[0] <= most


@BOTH_WAYS
@pytest.mark.parametrize("retry_after", [None, "3600"])
def test_a_rate_limit_that_outlasts_its_budget_is_ours(shop, monkeypatch, way, retry_after):
    monkeypatch.setattr(backoff, "BUDGET", 0.1)
    shop.replies = [says(429, retry_after=retry_after)]
    poll = shop.poll(way)
    assert (poll.outcome, "rate limit" in poll.error) == ("unreadable", True)


def test_closing_ends_the_wait_for_a_rate_limit(shop):
    shop.replies = [says(429, retry_after="50")]
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(shop.poll, HTTP)
        eventually(lambda: shop.asked)
        shop.caller.close()
        assert (poll.result(timeout=20).outcome, shop.asked) == ("unreadable", 1)


@BOTH_WAYS
@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (OSError(errno.EMFILE, "Too many open files"), "unreadable"),
        (OSError(errno.ENOMEM, "Cannot allocate memory"), "unreadable"),
        (MemoryError(), "unreadable"),
        (ssl.SSLCertVerificationError(1, "certificate verify failed"), "unreadable"),
        (ssl.SSLError(1, "[SSL: TLSV13_ALERT_CERTIFICATE_REQUIRED]"), "unreadable"),
        (ssl.SSLEOFError(8, "EOF occurred in violation of protocol"), "failed"),
        (ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused"), "failed"),
    ],
    ids=repr,
)
def test_a_failure_to_connect(shop, monkeypatch, way, error, outcome):
    monkeypatch.setattr(socket, "create_connection", raising(error))
    assert shop.poll(way).outcome == outcome


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (FileNotFoundError("token"), "unreadable"),
        (PermissionError(errno.EACCES, "Permission denied", "token"), "unreadable"),
        (OSError(errno.ENOSPC, "No space left on device"), "unreadable"),
        (OSError(errno.EMFILE, "Too many open files"), "unreadable"),
        (HTTPError("/", 401, "Unauthorized", {}, None), "unreadable"),
        (requests.HTTPError(response=SimpleNamespace(status_code=403)), "unreadable"),
        (HTTPError("/", 500, "Oops", {}, None), "failed"),
        (OSError("the node is gone"), "failed"),
        (OSError(errno.EHOSTUNREACH, "No route to host"), "failed"),
        (ConnectionResetError(), "failed"),
        (TimeoutError(), "failed"),
        (URLError("refused"), "failed"),
        (requests.ConnectionError("refused"), "failed"),
    ],
    ids=repr,
)
def test_an_adapters_exception(shop, error, outcome):
    shop.adapter = raising(error)
    assert shop.poll(ADAPTER).outcome == outcome


def test_an_adapter_that_hangs_by_itself_is_ours(shop):
    shop.adapter = lambda node: [node.http("api", "/"), shop.over.wait()]
    poll = shop.poll(ADAPTER, timeout="500ms")
    assert (poll.outcome, "not waiting for the node" in poll.error) == ("unreadable", True)


def test_an_adapter_that_waits_for_the_node_is_the_nodes(shop):
    shop.replies = [HANG]
    assert shop.poll(ADAPTER, timeout="300ms").outcome == "failed"
    shop.adapter = lambda node: socket.create_connection(shop.address).makefile().read()
    assert shop.poll(ADAPTER, timeout="300ms").outcome == "failed"


def test_hanging_calls_are_bounded_and_polls_resume_when_they_end(shop):
    threads = []
    shop.adapter = lambda node: [threads.append(1), shop.over.wait()][:0]
    polls = [shop.poll(ADAPTER, timeout="1ms") for _ in range(adapter_calls.MOST_ABANDONED * 2)]
    assert {poll.outcome for poll in polls} == {"unreadable"}
    assert len(threads) <= adapter_calls.MOST_ABANDONED
    shop.over.set()
    assert eventually(lambda: shop.poll(ADAPTER).outcome == "ok")
