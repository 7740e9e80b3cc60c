"""This module names the messages of Redis, in RESP 2 and 3.

hiredis keeps a whole value in memory, and does not say where in the stream it began.
"""

import hashlib
import re
from typing import NamedTuple

from chaos.relay.names import EMPTY, masked, named
from chaos.relay.scanning import LINE, End, Parser, Scanner, Unanswered, Unreadable

_HOUSEKEEPING = {
    *("AUTH", "CLIENT", "CLUSTER", "COMMAND", "CONFIG", "DISCARD", "ECHO", "FUNCTION", "HELLO"),
    *("INFO", "MULTI", "PING", "QUIT", "READONLY", "RESET", "ROLE", "SCRIPT", "SELECT", "TIME"),
    "UNWATCH",
}
_SCRIPTS = {"EVAL", "EVAL_RO", "EVALSHA", "EVALSHA_RO", "FCALL", "FCALL_RO"}
_POLL = re.compile(r"B?[LRZ]M?POP.*|B?LMOVE|SPOP|XREAD.*|Z(REV)?RANGEBY.*|XAUTOCLAIM|XPENDING")
_SUBSCRIBING = re.compile(r"[PS]?(UN)?SUBSCRIBE")
_PUSH = re.compile(rb"[ps]?(message|(un)?subscribe)")
_WORD = re.compile(rb"[a-z_]{2,20}")
_SHOWN = 12
"""So many arguments of a command are looked at."""
_AGGREGATES = {ord(sign): each for signs, each in (("*~>", 1), ("%|", 2)) for sign in signs}
_BULK, _SIMPLE = b"$=!", b"+-:_#,("


class _Request(NamedTuple):
    name: str = ""
    command: str = ""


class _Value(NamedTuple):
    head: bytes
    """This is the value's first line."""
    strings: list[bytes]
    """These are the value's first few strings."""


class Dialogue:
    def __init__(self, link: dict[int, None]) -> None:
        self._unanswered: Unanswered[_Request] = Unanswered()
        self._queued: dict[str, str] | None = None
        """Within a transaction, this holds the name of the first use of each command."""
        self._is_subscribed = self._marks_pushes = False
        self.requests = Scanner(self._read_requests()).feed
        self.replies = Scanner(self._read_replies()).feed

    def _read_requests(self) -> Parser[None]:
        while True:
            head, arguments = yield from _value()
            if head[:1] != b"*" or not arguments:
                raise Unreadable("an inline command of Redis")
            command = masked(arguments[0]).upper()
            words = command, b"".join(arguments[1:2]).upper()
            if command in ("MONITOR", "SYNC", "PSYNC") or words == ("CLIENT", b"REPLY"):
                raise Unreadable("a stream of Redis that has no requests and answers")
            if _SUBSCRIBING.fullmatch(command):
                self._is_subscribed = True
                yield End()
            else:
                self._unanswered.add(request := _Request(self._name(command, arguments), command))
                yield End(request.name)

    def _name(self, command: str, arguments: list[bytes]) -> str:
        """Nothing in a transaction takes effect before its EXEC, so that is named after it all."""
        queued = self._queued
        if command in ("MULTI", "EXEC", "DISCARD", "RESET"):
            self._queued = {} if command == "MULTI" else None
            if command != "EXEC" or not queued:
                return ""
            first, *others = queued
            return named("EXEC of", ", ".join([queued[first], *others]))
        name = "" if command in _HOUSEKEEPING else _command_name(command, arguments[1:])
        if queued is None:
            return name
        if name and len(queued) < _SHOWN:
            queued.setdefault(command, name)
        return ""

    def _read_replies(self) -> Parser[None]:
        while True:
            head, strings = yield from _value()
            self._marks_pushes |= head[:1] == b">"
            if head[:1] == b">" or self._is_an_unmarked_push(head, strings):
                yield End(self._push_name(strings))
            else:
                yield End(_reply_name(self._unanswered.take(), head))

    def _is_an_unmarked_push(self, head: bytes, strings: list[bytes]) -> bool:
        may_be = self._is_subscribed and not self._marks_pushes and head[:1] == b"*" and strings
        return bool(may_be and _PUSH.fullmatch(strings[0]))

    def _push_name(self, strings: list[bytes]) -> str:
        kind = b"".join(strings[:1])
        if kind.endswith(b"subscribe"):
            self._is_subscribed = strings[-1] != b"0"
        is_a_message = kind.endswith(b"message") and len(strings) > 2
        return named("message", masked(strings[-2])) if is_a_message else ""


def _command_name(command: str, arguments: list[bytes]) -> str:
    if command in _SCRIPTS:
        return _script_name(command, arguments)
    if command.startswith("XREAD"):
        upper = [each.upper() for each in arguments]
        arguments = arguments[upper.index(b"STREAMS") + 1 :] if b"STREAMS" in upper else []
    return named(command, masked(b"".join(arguments[:1])))


def _script_name(command: str, arguments: list[bytes]) -> str:
    """One script may do several things, and is then told which by its first argument."""
    script, keys, *rest = *arguments, b"", b""
    if command.startswith("FCALL"):
        title = masked(script)
    else:
        digest = script if "SHA" in command else hashlib.sha1(script).hexdigest().encode()
        title = re.sub("[^0-9a-f]", "", digest[:6].decode("latin-1").lower())
    first = b"".join(rest[int(keys) :][:1]) if keys.isdigit() and len(keys) < 4 else b""
    return named(command, title, first.decode() if _WORD.fullmatch(first) else "")


def _reply_name(request: _Request, head: bytes) -> str:
    name, command = request
    if not name or head.startswith(b"-NOSCRIPT"):
        return ""
    is_nil, has_no_items = head[1:3] == b"-1" or head[:1] == b"_", head[:2] in (b"*0", b"%0", b"~0")
    if not (is_nil or has_no_items):
        return name
    is_a_poll = _POLL.fullmatch(command) or (command in _SCRIPTS and has_no_items)
    return "" if is_a_poll else name + EMPTY


def _value() -> Parser[_Value]:
    """Nested values are counted and not stacked, so that their depth costs nothing."""
    head, strings, left = b"", list[bytes](), 1
    while left:
        line = yield LINE
        sign, left = line[0], left - 1
        is_top = not (head or left)
        if sign in _BULK:
            if (size := _number(line)) >= 0:
                text = yield size + 2
                if len(strings) < _SHOWN:
                    strings.append(text[:size])
        elif sign in _AGGREGATES:
            # Attributes come before the value that they describe.
            is_attribute = line[:1] == b"|"
            left += max(_number(line), 0) * _AGGREGATES[sign] + is_attribute
            is_top = is_top and not is_attribute
        elif sign not in _SIMPLE:
            raise Unreadable("something other than RESP")
        elif len(strings) < _SHOWN:
            strings.append(line[1:-2])
        head = line if is_top else head
    return _Value(head, strings)


def _number(line: bytes) -> int:
    try:
        return int(line[1:])
    except ValueError:
        raise Unreadable("a value of RESP with no length") from None
