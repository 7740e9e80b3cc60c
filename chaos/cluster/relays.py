"""This is the harness's side of the relays of one cluster."""

import itertools
import json
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

from chaos.cluster.base import ClusterError, Hold, Pair
from chaos.history.points import Message

_PATIENCE = 30.0


class _HeldMessage(NamedTuple):
    message: Message
    relay: "Relay"
    number: int

    def let_go(self, *, ignore: bool = False) -> None:
        with suppress(ClusterError):  # A relay that has gone holds nothing.
            self.relay.order({"pass": self.number, "ignore": ignore})

    def drop(self) -> bool:
        return bool(self.relay.ask({"drop": self.number}))

    def prove(self) -> None:
        self.relay.ask({})


class Relay:
    """This is one process of `chaos.relay`."""

    def __init__(self, owner: str, send: Callable[[bytes], object], news: Iterable[bytes]) -> None:
        self._owner, self._send, self._sending = owner, send, threading.Lock()
        self._pairs: dict[int, Pair] = {}
        self._asked: dict[int, Future[object]] = {}
        self._numbers = itertools.count()
        self._last_words = "it did not say why"
        self._has_ended = False
        self.on_hold: Callable[[Hold], None] = lambda hold: hold.let_go()
        self.links: dict[Pair, str] = {}
        """These links have carried data. Each has what could not be read of it, if anything."""
        threading.Thread(target=self._listen, args=(news,), daemon=True).start()

    def route(self, pair: Pair, port: int, upstream: tuple[str, int]) -> None:
        self._pairs[port] = pair
        self.ask({"route": [port, *upstream]})

    def order(self, order: dict[str, object]) -> None:
        try:
            with self._sending:
                self._send(json.dumps(order).encode() + b"\n")
        except (OSError, ValueError):
            raise self._gone() from None

    def ask(self, order: dict[str, object]) -> object:
        answer = self._asked[number := next(self._numbers)] = Future[object]()
        if self._has_ended:
            raise self._gone()
        self.order(order | {"ask": number})
        try:
            return answer.result(_PATIENCE)
        except TimeoutError:
            raise ClusterError(f"the relay of {self._owner} hangs") from None

    def _gone(self) -> ClusterError:
        return ClusterError(f"the relay of {self._owner} has ended: {self._last_words}")

    def _listen(self, news: Iterable[bytes]) -> None:
        with suppress(OSError, EOFError, ValueError):
            for line in news:
                if line.startswith(b"{"):
                    self._hear(json.loads(line))
                elif line.strip():
                    self._last_words = line.decode(errors="replace").strip()
        self._has_ended = True
        while self._asked:
            self._asked.popitem()[1].set_exception(self._gone())

    def _hear(self, news: dict[str, Any]) -> None:
        match news:
            case {"asked": number, "answer": answer}:
                self._asked.pop(number).set_result(answer)
            case {"held": number, "port": port, "side": side, "name": name}:
                self.on_hold(_HeldMessage(Message(side, *self._pairs[port], name), self, number))
            case {"port": port, "unread": what}:
                self.links[self._pairs[port]] = self.links.get(self._pairs[port]) or what


class Relays:
    """These are all the relays of a cluster, which has none unless its plan needs them."""

    def __init__(self) -> None:
        self.each: list[Relay] = []

    def watch(self, on_hold: Callable[[Hold], None] | None) -> None:
        for relay in self.each:
            relay.on_hold = on_hold or (lambda hold: hold.let_go())
            relay.ask({"watch": on_hold is not None})

    def links(self) -> dict[Pair, str]:
        return {pair: what for relay in self.each for pair, what in relay.links.copy().items()}

    def check(self) -> None:
        for relay in self.each:
            relay.ask({})
