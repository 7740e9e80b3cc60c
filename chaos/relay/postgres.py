"""This module names the messages of PostgreSQL.

A request is all that the client sends up to a Sync, and its answer ends with ReadyForQuery.
"""

import re
import struct
from functools import lru_cache

from chaos.relay.names import masked, named
from chaos.relay.scanning import End, Parser, Scanner, Unanswered, Unreadable

_HEADER = struct.Struct(">cI")
_ENCRYPTIONS = (80877103, 80877104)
"""A client asks for TLS or GSSAPI with these codes."""
_MOST_PREPARED = 4096
_COMMIT = "COMMIT"
_NOISE = re.compile(
    rb"--[^\n]*|/\*.*?(?:\*/|\Z)|[Ee]'(?:\\.|[^'\\])*'?|'[^']*'?|(\$\w*\$).*?(?:\1|\Z)|\"",
    re.DOTALL,
)
"""This matches comments, strings, and the quotes of names."""
_WRITE = re.compile(
    rb"(?<!FOR )(?<!KEY )(?<!DO )\b(INSERT|UPDATE|DELETE|MERGE)(?: INTO| FROM)?(?: ONLY)? ([\w.]+)",
    re.IGNORECASE,
)
_SOURCE = re.compile(rb"\bFROM ([A-Za-z_][\w.]*)", re.IGNORECASE)
_CALL = re.compile(rb"\w+ ([A-Za-z_][\w.]*) ?\(")
_READS, _WRITES = (b"SELECT", b"CALL", b"WITH"), ("INSERT", "UPDATE", "DELETE", "MERGE")
_NULL = b"\xff" * 4


class Dialogue:
    def __init__(self, link: dict[int, None]) -> None:
        self._unanswered: Unanswered[str] = Unanswered()
        self._prepared: dict[bytes, list[str]] = {}
        self._work: list[str] = []
        """This is the statement after which the open transaction is named, if it has had one."""
        self._asked_to_encrypt = False
        self.requests = Scanner(self._read_requests()).feed
        self.replies = Scanner(self._read_replies()).feed

    def _read_requests(self) -> Parser[None]:
        yield from self._start_up()
        bound: list[str] = []
        statements: list[str] = []
        while True:
            kind, size = _header((yield _HEADER.size))
            fields = [*(yield size).split(b"\0", 2), b""]
            if kind == b"P":
                self._prepare(fields[0], fields[1])
            elif kind == b"B":
                bound = self._prepared.get(fields[1], [])
            elif kind == b"E":
                statements = [*statements, *bound][-8:]
            elif kind in b"QSF":
                name = self._name(_statements(fields[0]) if kind == b"Q" else statements)
                statements = []
                self._unanswered.add(name)
                yield End(name)
            elif kind not in b"DC":
                yield End()

    def _start_up(self) -> Parser[None]:
        while True:
            size = int.from_bytes((yield 4))
            if size < 8:
                raise Unreadable("something other than PostgreSQL's protocol")
            self._asked_to_encrypt = int.from_bytes((yield size - 4)[:4]) in _ENCRYPTIONS
            if not self._asked_to_encrypt:
                self._unanswered.add("")
                yield End()
                return
            yield End()

    def _prepare(self, key: bytes, text: bytes) -> None:
        self._prepared.pop(key[:64], None)
        self._prepared[key[:64]] = _statements(text)
        if len(self._prepared) > _MOST_PREPARED:
            del self._prepared[next(iter(self._prepared))]

    def _name(self, statements: list[str]) -> str:
        """A bare COMMIT could be any transaction's, so it is named after what it commits."""
        work = [each for each in statements if each != _COMMIT]
        if _COMMIT not in statements:
            return _main(work)
        return named("COMMIT of", main) if (main := _main(self._work + work)) else ""

    def _read_replies(self) -> Parser[None]:
        has_rows = is_blank = is_within = False
        while True:
            kind = yield 1
            if self._asked_to_encrypt:
                if kind != b"N":
                    raise Unreadable("TLS")
                yield End()
                continue
            body = yield _header(kind + (yield 4))[1]
            if kind in b"GW":
                raise Unreadable("a COPY from the client, or replication")
            if kind == b"D":
                # A function that found nothing returns a row of NULLs.
                is_blank = body[2:] == _NULL * int.from_bytes(body[:2])
                has_rows |= not is_blank
            elif kind in b"CE":
                has_rows |= kind == b"E" or not (is_blank or body.endswith(b" 0\0"))
            if kind == b"Z":
                name = self._unanswered.take()
                name = name if has_rows else ""
                self._work = [_main([*self._work, name])] if body != b"I" else []
                has_rows = is_blank = is_within = False
                yield End(name)
            elif kind == b"A" and not is_within:
                yield End(named("NOTIFY", masked(body[4:].partition(b"\0")[0])))
            elif is_within or (self._unanswered and kind not in b"RSK"):
                is_within = True
            else:
                yield End()


def _header(data: bytes) -> tuple[bytes, int]:
    kind, size = _HEADER.unpack(data)
    if size < 4 or not kind.isalnum():
        raise Unreadable("something other than PostgreSQL's protocol")
    return kind, size - 4


def _main(statements: list[str]) -> str:
    """Returns the last statement that writes, or else the last."""
    writes = [each for each in statements if each.startswith(_WRITES)]
    return (writes or ["", *filter(None, statements)])[-1]


@lru_cache(maxsize=256)
def _statements(text: bytes) -> list[str]:
    plain = b" ".join(_NOISE.sub(lambda noise: b"" if noise[0] == b'"' else b" ", text).split())
    return list(filter(None, map(_statement, plain.split(b";")[-8:])))


def _statement(text: bytes) -> str:
    """Returns the verb with its table or function, or "" if it does no work, like BEGIN."""
    text = text.strip(b" (")
    verb = text.partition(b" ")[0].upper()
    if verb in (b"COMMIT", b"END"):
        return _COMMIT
    if verb.decode("latin-1") in (*_WRITES, "WITH") and (write := _WRITE.search(text)):
        return named(write[1].decode().upper(), masked(write[2]))
    if verb in _READS and (source := _SOURCE.search(text) or _CALL.match(text)):
        return named("CALL" if verb == b"CALL" else "SELECT", masked(source[1]))
    return ""
