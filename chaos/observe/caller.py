"""Asking a node something, over HTTP, by a command or through an adapter."""

import json
import re
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

from chaos.cluster.base import MAX_ANSWER, Access, NoAnswer
from chaos.cluster.http import Request, Response, send
from chaos.observe.adapter import Node, find_function
from chaos.observe.adapter_calls import AdapterCall, AdapterCalls
from chaos.observe.answer import Answer, Unreadable
from chaos.observe.backoff import Backoff
from chaos.observe.blame import TOO_MANY_REQUESTS, TURNED_AWAY, own_trouble
from chaos.observe.login import Login
from chaos.observe.matching import is_standby
from chaos.observe.paging import Pages
from chaos.observe.secrets import Secrets
from chaos.spec.calls import Call, Http, Observation, Tls
from chaos.spec.placeholders import as_text, fill, fill_text
from chaos.spec.target import LOGIN, LOGIN_TOKEN
from chaos.spec.text import one_line

_Lookup = Callable[[str], Any]
_MOST_PAGES = 10_000


class _Asking(NamedTuple):
    """What all the requests of one read or operation share."""

    name: str
    call: Call
    node: str
    backoff: Backoff


class Caller:
    def __init__(self, cluster: Access, secrets: Secrets) -> None:
        self._cluster, self._secrets = cluster, secrets
        self._contexts: dict[tuple[object, ...], ssl.SSLContext] = {}
        self._adapters: dict[tuple[str | None, str, str], AdapterCalls] = {}
        self.clock, self._closed = cluster.clock, threading.Event()
        self._login: Login | None = None
        if operation := cluster.target.operations.get(LOGIN):
            self._login = Login(
                cluster.target, partial(self.ask, LOGIN, operation), self.excerpt, secrets.add
            )

    def ask(self, name: str, call: Call, node: str, job: Mapping[str, Any] | None = None) -> Answer:
        """Raises NoAnswer, or Unreadable where the trouble is ours."""
        asking = _Asking(name, call, node, Backoff(self._closed, self.clock))

        def lookup(placeholder: str) -> Any:
            if placeholder.startswith("job."):
                return (job or {}).get(placeholder.removeprefix("job."))
            if placeholder == LOGIN_TOKEN and self._login:
                return self._login.token(node)
            return self._cluster.lookup(node, placeholder)

        if call.adapter:
            answer = self._through_adapter(asking, job or {})
        else:
            answer = self._send(call, asking, lookup)
        if answer.turned_away and not is_standby(call, answer):
            if self._login and answer.http_status == 403:
                self._login.note_forbidden(name, node)
            raise Unreadable(f"{answer.turned_away}: {self.excerpt(answer)}")
        return answer

    def close(self) -> None:
        """Calls that are waiting out a rate limit give up."""
        self._closed.set()

    def excerpt(self, answer: Answer) -> str:
        said = (answer.stderr.strip() or answer.body)[:20_000].decode(errors="replace")
        return self.safe(": ".join(filter(None, (answer.complaint, said.strip()))))

    def safe(self, text: str) -> str:
        # Hidden first, or shortening could leave half a secret.
        return one_line(self._secrets.hide(text))

    def _timeout(self, call: Call) -> float:
        return self.clock.true_timeout(float(call.timeout))

    def _through_adapter(self, asking: _Asking, job: Mapping[str, Any]) -> Answer:
        cluster, (name, call, node, backoff) = self._cluster, asking
        running = AdapterCall(self._timeout(call), backoff)

        def ask_the_node(inner: Call) -> Answer:
            # An adapter may keep its Node for later, when this call's budget is long spent.
            current = (
                asking
                if running.running
                else asking._replace(backoff=Backoff(self._closed, self.clock))
            )
            with running.asking_the_node():
                return self._send(inner, current, None)

        params = {key: cluster.lookup(node, f"params.{key}") for key in cluster.scenario.params}
        handle = Node(node, params, ask_the_node)
        arguments = [handle] if isinstance(call, Observation) and not job else [handle, dict(job)]
        function = find_function(cluster.scenario.folder, name, call)
        calls = self._adapters.setdefault((call.adapter, name, node), AdapterCalls())
        return calls.run(running, partial(function, *arguments))

    def _send(self, call: Call, asking: _Asking, lookup: _Lookup | None) -> Answer:
        """With no lookup, the call's text is taken as it is."""
        node, timeout = asking.node, self._timeout(asking.call)
        try:
            if isinstance(call, Observation) and call.proc:
                threads = self._cluster.threads(node, call.proc, timeout)
                return Answer("ok", [json.dumps([{"entry": each} for each in threads]).encode()])
            if call.http:
                return self._signed_in(call.http, asking, lookup)
            return self._exec(call, asking, lookup)
        except (NoAnswer, OSError, MemoryError) as error:
            if trouble := own_trouble(error):
                raise Unreadable(trouble) from None
            raise

    def _exec(self, call: Call, asking: _Asking, lookup: _Lookup | None) -> Answer:
        argv = [_filled(part, lookup) for part in call.exec or ()]
        user = _filled(call.user, lookup) if call.user else None
        stdin = _filled(call.input or "", lookup)
        status, stdout, stderr = self._cluster.exec(
            asking.node, argv, self._timeout(asking.call), user, stdin, asking.call.folder
        )
        if status == 0:
            return Answer("ok", [stdout], stderr=stderr, may_be_empty=True)
        if status in (126, 127):
            raise Unreadable(f"{argv[0]} cannot be run: {stderr.decode(errors='replace')}")
        return Answer("refused" if status < 128 else "failed", [stdout], f"exit {status}", stderr)

    def _signed_in(self, http: Http, asking: _Asking, lookup: _Lookup | None) -> Answer:
        """A 401 or 403 means that nothing was done, so even a submit can be sent again."""
        login, node = self._login, asking.node
        if login is None or asking.name == LOGIN:
            return self._http(http, self._request(http, lookup), asking)

        def attempt() -> Answer:
            request = self._request(http, lookup)
            has_own = "authorization" in map(str.lower, request.headers)
            if (token := login.held(node)) and not has_own and not (login.is_placed and lookup):
                request.headers["Authorization"] = f"Bearer {token.removeprefix('Bearer ')}"
            answer = self._http(http, request, asking)
            if token and answer.status == "ok":
                login.has_worked = True
            return answer

        # The first retry may be with a token that another node has issued meanwhile.
        older = {login.held(node), login.latest}
        for _ in range(2):
            sent, answer = login.held(node), attempt()
            # Some servers forbid whoever brings no token, or one signed before their restart.
            may_help = sent is None or (sent in older and login.may_cure_a_403(asking.name, node))
            rejected = answer.http_status == 401 or (answer.http_status == 403 and may_help)
            if not rejected or is_standby(asking.call, answer):
                return answer
            login.token(node, rejected=sent)
        return attempt()

    def _http(self, http: Http, request: Request, asking: _Asking) -> Answer:
        call, backoff = asking.call, asking.backoff
        address, timeout = self._cluster.address(asking.node, http.port), self._timeout(call)
        pages = Pages(
            http.paging, request.path, call.items if isinstance(call, Observation) else None
        )
        size, date = 0, ""
        while pages.next_path is not None:
            if len(pages.bodies) >= _MOST_PAGES or size > MAX_ANSWER or timeout <= 0:
                raise NoAnswer(f"the answer had not ended after {len(pages.bodies):,} pages")
            sent = time.monotonic()
            try:
                response = send(address, request._replace(path=pages.next_path), timeout)
            except ValueError:
                raise Unreadable("a header holds a character that HTTP does not allow") from None
            took, date = time.monotonic() - sent, response.headers.get("Date") or ""
            if response.status == 404 and pages.may_be_past_the_end:
                break
            if not 200 <= response.status < 300:
                answer = _unsuccessful(response)
                # Some followers answer 429 for as long as they follow.
                limited = response.status == TOO_MANY_REQUESTS and not is_standby(call, answer)
                if limited and backoff.wait(response.headers.get("Retry-After"), took):
                    continue
                return answer
            pages.add(response)
            size, timeout = size + len(response.body), timeout - took
        return Answer("ok", pages.whole(), date=date)

    def _request(self, http: Http, lookup: _Lookup | None) -> Request:
        headers = {name: _filled(value, lookup) for name, value in http.headers.items()}
        body = None
        if http.json is not None:
            body = json.dumps(fill(http.json, lookup) if lookup else http.json).encode()
            if "content-type" not in map(str.lower, headers):
                headers["Content-Type"] = "application/json"
        elif http.body is not None:
            body = _filled(http.body, lookup).encode()
        path = fill_text(http.path, _in_url(lookup)) if lookup else http.path
        request = Request(
            http.method, re.sub(r"[^!-~]", lambda m: quote(m[0]), path), headers, body
        )
        if not http.tls:
            return request
        tls = http.tls if isinstance(http.tls, Tls) else Tls()
        context = self._context(tls, lookup)
        return request._replace(tls=context, server_name=_filled(tls.server_name, lookup))

    def _context(self, tls: Tls, lookup: _Lookup | None) -> ssl.SSLContext:
        folder = self._cluster.scenario.folder
        ca, cert, key = (
            folder / _filled(file, lookup) if file else None for file in (tls.ca, tls.cert, tls.key)
        )
        if (settings := (tls.verify, ca, cert, key)) not in self._contexts:
            try:
                context = ssl.create_default_context(cafile=ca)
                if cert:
                    context.load_cert_chain(cert, key)
            except OSError as error:
                raise Unreadable(f"a TLS file cannot be loaded: {error}") from None
            if not tls.verify:
                context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            self._contexts[settings] = context
        return self._contexts[settings]


def _unsuccessful(response: Response) -> Answer:
    status = response.status
    refused = 400 <= status < 500 and status != 408
    return Answer(
        "refused" if refused else "failed",
        [response.body],
        f"HTTP {status}",
        turned_away=TURNED_AWAY.get(status, ""),
        http_status=status,
        date=response.headers.get("Date") or "",
    )


def _filled(text: str, lookup: _Lookup | None) -> str:
    return fill_text(text, lookup) if lookup else text


def _in_url(lookup: _Lookup) -> _Lookup:
    """The system's own text stays one part of the URL. A param may be a whole prefix."""
    return lambda name: quote(
        as_text(lookup(name)), safe="" if name.startswith(("job.", "login.")) else "/"
    )
