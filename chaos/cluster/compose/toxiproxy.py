"""This module drives one Toxiproxy server."""

from typing import Any

import requests
from tenacity import (
    retry,
    retry_if_exception_type,
    stop_after_attempt,
    stop_after_delay,
    wait_fixed,
)
from toxiproxy.api import APIConsumer

from chaos.cluster.base import ClusterError, Link

_TIMEOUT = 4
_STREAMS = ("upstream", "downstream")
_UNLIMITED = 10**9
"""Toxiproxy's bandwidth toxic passes nothing at a rate of 0."""


def _toxics(link: Link) -> dict[str, dict[str, int]]:
    return {
        "latency": {"latency": round(link.delay * 1000), "jitter": round(link.jitter * 1000)},
        "bandwidth": {"rate": link.rate or _UNLIMITED},
    }


class Toxiproxy:
    """Toxics are added before any traffic, and then only updated: anything else can wedge it."""

    def __init__(self, owner: str, port: int) -> None:
        self._owner = owner
        # toxiproxy-python keeps the address on the class, so each server needs a class.
        self._api: Any = type("Api", (APIConsumer,), {"host": "127.0.0.1", "port": port})
        self._names: set[str] = set()

    # A live server's connection has been seen to break. Saying a setting twice does no harm, and
    # what counts is what is read back afterwards.
    @retry(
        retry=retry_if_exception_type(requests.ConnectionError),
        stop=stop_after_attempt(3) | stop_after_delay(_TIMEOUT),
        wait=wait_fixed(0.1),
        reraise=True,
    )
    def _send(self, method: str, path: str, body: Any) -> Any:
        no_proxy = {"http": None, "all": None}
        return getattr(self._api, method)(path, json=body, timeout=_TIMEOUT, proxies=no_proxy)

    def _call(self, method: str, path: str, body: Any = None) -> Any:
        try:
            response = self._send(method, path, body)
            response.raise_for_status()
            return response.json()
        except requests.Timeout:
            raise ClusterError(f"the Toxiproxy of {self._owner} hangs") from None
        except requests.ConnectionError as error:
            raise ClusterError(f"the Toxiproxy of {self._owner} does not answer: {error}") from None
        except Exception as error:
            raise ClusterError(f"the Toxiproxy of {self._owner} failed: {error!r}") from None

    @retry(
        retry=retry_if_exception_type(ClusterError),
        stop=stop_after_delay(20),
        wait=wait_fixed(0.05),
        reraise=True,
    )
    def populate(self, routes: dict[str, tuple[str, str]]) -> None:
        """Creates proxies by name from listen and upstream addresses, once the server is up."""
        proxies = [
            {"name": name, "listen": listen, "upstream": upstream}
            for name, (listen, upstream) in routes.items()
        ]
        self._call("post", "/populate", proxies)
        self._names = self._names | routes.keys()

    def add_toxics(self, proxy: str, link: Link) -> None:
        for kind, attributes in _toxics(link).items():
            for stream in _STREAMS:
                toxic = {"type": kind, "stream": stream, "attributes": attributes}
                self._call("post", f"/proxies/{proxy}/toxics", {"name": f"{kind}-{stream}"} | toxic)

    def shape(self, proxy: str, before: Link, after: Link) -> None:
        for kind, attributes in _toxics(after).items():
            if attributes == _toxics(before)[kind]:
                continue
            for stream in _STREAMS:
                path = f"/proxies/{proxy}/toxics/{kind}-{stream}"
                self._call("post", path, {"attributes": attributes})

    def close_connections(self, proxy: str) -> None:
        for enabled in (False, True):
            self._call("post", f"/proxies/{proxy}", {"enabled": enabled})

    def shapes(self) -> dict[str, Link]:
        """Reads back what each proxy is really doing."""
        expected = self._names
        proxies = self._call("get", "/proxies")
        if expected - proxies.keys():
            raise ClusterError(f"the Toxiproxy of {self._owner} has lost its proxies")
        return {name: _shape(proxy["toxics"]) for name, proxy in proxies.items()}


def _shape(toxics: list[Any]) -> Link:
    def least(attribute: str) -> int:
        values = [
            each["attributes"][attribute] for each in toxics if attribute in each["attributes"]
        ]
        return int(min(values, default=0))

    rate = 0 if least("rate") == _UNLIMITED else least("rate")
    return Link(None, least("latency") / 1000, least("jitter") / 1000, rate)
