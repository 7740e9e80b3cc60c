"""This module reduces log lines to a few templates, each of which is a regular expression."""

import re
import zlib
from array import array
from typing import Any

_MOST_CHARACTERS, _MOST_WORDS, _MOST_GAPS, _MOST_PIECES = 2000, 24, 5, 41
_MOST_TEMPLATES, _REMEMBERED = 2000, 1 << 16
_EARLY_WORDS, _EARLY_BRANCHES, _LATE_BRANCHES = 3, 200, 12
"""A word that takes more forms than these limits in one place is a variable, digits or not."""

_WORD, _TEXT = "\0", "\1"
"""These markers stand for one variable word, and for any variable text."""
_CALENDAR = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun"
_UNPRINTABLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff\ufffd-\uffff]"
)
_LIST = re.compile(
    rf"\[secret\]|\[\]|\[[^][]*,[^][]*\]|\b(?:{_CALENDAR})\b(?=,? +(?:\d|{_CALENDAR}))"
)
# A quoted word is a value, unless it is a key.
_QUOTED = re.compile(r"""(?<=["'])[\w./@+-]+(?=["'](?!:))""")
_STRUCTURED = re.compile(r'\s*(?:\{"|\w+=)|.*\bmsg="')
_MESSAGE = re.compile(
    r"""\b(?:msg|message|event|action|op|operation|phase|status)(?:": ?|=)(?:"[^"]*|[^\s,}]+)"""
)
_RUN = re.compile(r"[\w./:@+-]*\w")
_DIGIT, _LETTERS = re.compile(r"\d"), re.compile(r"[^\W\d_]{2,}")
_NEIGHBOURS = re.compile(r"[\0\1](?:[^\w\0\1]*[\0\1])+")
_EDGES = re.compile(r"^[\W_]+|[\s\0\1]+$")
_SPECIAL = re.compile(r"[\\.^$*+?{}\[\]|()]")


class Templates:
    """Finds templates mainly by masking, so equal lines give equal templates in every process."""

    def __init__(self) -> None:
        self._tree: dict[str, Any] = {}
        self._known: dict[str, str] = {}
        self._turned_away = array("I", bytes(4 * _REMEMBERED))

    def of(self, line: str) -> str | None:
        """Returns the line's template, or None if the line has no fixed words."""
        masked = _masked(line[:_MOST_CHARACTERS], whole=len(line) <= _MOST_CHARACTERS)
        if (known := self._known.get(masked)) is not None:
            return known or None
        words = masked.split(" ")
        kept = self._admitted(words)
        # Junk that never comes again must not keep out a line that does.
        if kept < min(len(words), _EARLY_WORDS) and self._has_come_before(masked):
            kept = len(words)
        text = _EDGES.sub("", " ".join(words[:kept]))
        pattern = _as_pattern(text) if sum(map(str.isalpha, text)) >= 3 else ""
        if kept == len(words) and len(self._known) < _MOST_TEMPLATES:
            self._known[masked] = pattern
        return pattern or None

    def _has_come_before(self, masked: str) -> bool:
        mark = zlib.crc32(masked.encode())
        before, self._turned_away[mark % _REMEMBERED] = self._turned_away[mark % _REMEMBERED], mark
        return before == mark and len(self._known) < _MOST_TEMPLATES

    def _admitted(self, words: list[str]) -> int:
        """Returns how many of the first words are part of the template."""
        branches, is_full = self._tree, len(self._known) >= _MOST_TEMPLATES
        for depth, word in enumerate(words):
            most = _EARLY_BRANCHES if depth < _EARLY_WORDS else _LATE_BRANCHES
            if word not in branches and (is_full or len(branches) >= most):
                return depth
            branches = branches.setdefault(word, {})
        return len(words)


def _masked(line: str, *, whole: bool) -> str:
    line = _UNPRINTABLE.sub(_TEXT, line if whole else line.rpartition(" ")[0])
    # Of a structured line only the fields that say what happened count, wherever they stand.
    if _STRUCTURED.match(line) and (fields := _MESSAGE.findall(line)):
        line = _TEXT.join(fields)
    else:
        line = _QUOTED.sub(_WORD, line)
    line = _RUN.sub(_unless_plain, _LIST.sub(_TEXT, line))
    pieces = re.split(r"([\0\1])", _NEIGHBOURS.sub(_TEXT, line))[:_MOST_PIECES]
    # A long prefix of fields must not crowd the message out.
    stretches = ["".join(pieces[at : at + 2 * _MOST_GAPS + 1]) for at in range(0, len(pieces), 2)]
    wordiest = max(stretches, key=lambda each: len(_LETTERS.findall(each)))
    return _EDGES.sub("", " ".join(_EDGES.sub("", wordiest).split(" ")[:_MOST_WORDS]))


def _unless_plain(run: re.Match[str]) -> str:
    return _WORD if _DIGIT.search(run[0]) else run[0]


def readable(template: str) -> str:
    """Returns the template as plain text, with an ellipsis for each variable part."""
    return re.sub(r"\\S\+|\.\*|\\(.)", lambda match: match[1] or "…", template)


def _as_pattern(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text).replace(_WORD, r"\S+").replace(_TEXT, ".*")
